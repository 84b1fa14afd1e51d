"""The state of one open chat that determines its rows."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from leanchat.context.edit_state import EditState
from leanchat.core.parts import ImagePart
from leanchat.ui.transcript.models.rows import ChangesContent, RowKey
from leanchat.ui.transcript.models.text_rows import TextRowCache

if TYPE_CHECKING:
    from leanchat.documents.result_file import ResultFile
    from leanchat.engine.result_file_service import FileReference


class LoadedResults(NamedTuple):
    """What the paths of a `ResultsContent` resolved to."""

    files: "dict[ResultFile, FileReference]"
    thumbnails: "dict[ResultFile, ImagePart]"


@dataclass
class ViewState:
    """Everything that the rows depend on, apart from the messages and the `RunState`."""

    edit_state: EditState = field(default_factory=EditState)
    is_context_managed: bool = True
    sibling_ids: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """For each message that has alternative versions, the ids of all its versions."""
    undone_result_ids: Set[int] = frozenset()
    changes: dict[int, ChangesContent] = field(default_factory=dict)
    """By the position of the turn's first message."""
    loaded_results: dict[tuple[int, tuple[str, ...]], LoadedResults] = field(default_factory=dict)
    """By the position and the paths of their row."""
    pending_positions: Set[int] = frozenset()
    """The results that the next request removes."""
    token_ratio: float = 1.0
    """The model's tokens per estimated token."""
    expanded_by_user: dict[RowKey, bool] = field(default_factory=dict)
    """True for a row that the user expanded, False for one that the user collapsed."""
    held_indents: dict[RowKey, int] = field(default_factory=dict)
    """The indent of each row that the user had scrolled to. These never collapse automatically."""
    editing_message_id: int | None = None
    is_run_active: bool = False
    text_cache: TextRowCache = field(default_factory=TextRowCache)
