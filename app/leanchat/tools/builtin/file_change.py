"""The steps that tools which change a text file share: load it, diff it, and write it with undo."""

from dataclasses import dataclass
from functools import partial

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.errors import LeanchatError
from leanchat.documents.file_reader import check_size
from leanchat.documents.formats import DOCUMENT_SUFFIXES, WRITABLE_SUFFIXES
from leanchat.documents.text_encoding import DecodedText, decode_text, normalize_newlines
from leanchat.system.secret_detection import find_secret_line
from leanchat.tools.builtin.diff import create_unified_diff
from leanchat.tools.builtin.file_writer import MAX_FILE_BYTES, read_existing_file, replace_file
from leanchat.tools.builtin.path_policy import PathPolicy, ResolvedPath
from leanchat.tools.builtin.read_tracking import compute_digest, find_read_state
from leanchat.tools.checkpoints.service import Checkpoints
from leanchat.tools.context import ToolContext
from leanchat.tools.definition import PreparedCall, ToolOutput
from leanchat.tools.effects import WriteEffect
from leanchat.tools.result_details import FileChangeRecord, FileReadRecord

MAX_STORED_DIFF_LENGTH = 20_000


@dataclass(frozen=True)
class TargetFile:
    """A text file before a change."""

    resolved: ResolvedPath
    data: bytes | None
    """None if the file does not exist."""
    decoded: DecodedText
    is_fully_read: bool
    """Whether the model has been sent the entire current content."""


@dataclass(frozen=True)
class FileChange:
    """The new content of `target`, which has not been written yet."""

    target: TargetFile
    new_data: bytes
    diff: str
    is_fully_known: bool
    """Whether the model will know the entire new content."""
    notes: tuple[str, ...] = ()
    """Lines that are appended to the result."""


def load_target_file(
    path_policy: PathPolicy, raw_path: str, context: ToolContext, *, is_document: bool = False
) -> TargetFile:
    """Read the file at `raw_path`. Raises `LeanchatError` if the model may not change it.

    With `is_document`, the file is to be replaced whole, and is not decoded.
    """
    resolved = path_policy.resolve_path(raw_path)
    name = resolved.display_name
    if not is_document and resolved.path.suffix.lower() in DOCUMENT_SUFFIXES:
        raise LeanchatError(
            f"{name} is not a text file. write_file can write a whole "
            f"{', '.join(WRITABLE_SUFFIXES)} file from Markdown."
        )
    data = read_existing_file(resolved.path, name)
    read_state = find_read_state(context, resolved.path)
    if data and read_state and read_state.digest != compute_digest(data):
        raise LeanchatError(f"{name} has changed since you read it: read it again.")
    is_fully_read = read_state is not None and read_state.is_complete
    if is_document:
        return TargetFile(resolved, data, decode_text(name, b""), is_fully_read)
    if data and not read_state and _needs_read_approval(resolved, data):
        # Otherwise, whether `old_text` matches would reveal the content without approval.
        raise LeanchatError(f"Read {name} before you change it.")
    return TargetFile(resolved, data, decode_text(name, data or b""), is_fully_read)


def _needs_read_approval(resolved: ResolvedPath, data: bytes) -> bool:
    if resolved.is_restricted:
        return True
    return find_secret_line(decode_text(resolved.display_name, data).text) is not None


def convert_newlines(text: str, reference_text: str) -> str:
    """Convert the line endings of `text` to the most common one in `reference_text`."""
    crlf_count = reference_text.count("\r\n")
    counts = {
        "\n": reference_text.count("\n") - crlf_count,
        "\r\n": crlf_count,
        "\r": reference_text.count("\r") - crlf_count,
    }
    return normalize_newlines(text).replace("\n", max(counts, key=counts.__getitem__))


def escape_new_formulas(suffix: str, new_text: str, old_text: str) -> tuple[str, tuple[str, ...]]:
    """Return `new_text`, escaped if it is CSV or TSV, and notes for the model."""
    if suffix in (".csv", ".tsv"):
        from leanchat.documents.writers.cells import escape_csv_formulas

        if (escaped_text := escape_csv_formulas(new_text, old_text)) != new_text:
            note = "[Cells that a spreadsheet would run as formulas now start with '.]"
            return escaped_text, (note,)
    return new_text, ()


def create_file_change(target: TargetFile, new_text: str, *, is_fully_known: bool) -> FileChange:
    """Encode `new_text` in the encoding of `target`, and compute the diff. Call it in a thread."""
    name = target.resolved.display_name
    suffix = target.resolved.path.suffix.lower()
    new_text, notes = escape_new_formulas(suffix, new_text, target.decoded.text)
    new_data = target.decoded.encode_text(new_text)
    check_size(name, len(new_data), MAX_FILE_BYTES)
    old_text = None if target.data is None else normalize_newlines(target.decoded.text)
    diff = create_unified_diff(name, old_text, normalize_newlines(new_text))
    return FileChange(target, new_data, diff, is_fully_known, notes)


def prepare_file_change(
    change: FileChange, title: str, checkpoints: Checkpoints, context: ToolContext
) -> PreparedCall:
    """Return a call that shows the diff under `title` for approval, and can be undone."""
    target, resolved = change.target, change.target.resolved
    is_unchanged = change.new_data == target.data

    async def execute_call() -> ToolOutput:
        if is_unchanged:
            return ToolOutput(f"{resolved.display_name} is unchanged: it holds that text already.")
        write = partial(replace_file, resolved.path, target.data, change.new_data)
        root = resolved.granted_directory
        undo_key = await checkpoints.record_write(context, root, [resolved.path], write)
        return _create_output(change, undo_key)

    effect = WriteEffect(resolved.path, resolved.granted_directory, resolved.is_private)
    preview = ApprovalPrompt(title, change.diff, "diff")
    return PreparedCall(preview, [] if is_unchanged else [effect], execute_call)


def _create_output(change: FileChange, undo_key: str) -> ToolOutput:
    resolved, size_bytes = change.target.resolved, len(change.new_data)
    action = "Created" if change.target.data is None else "Changed"
    markers = [line[:1] for line in change.diff.split("\n")[2:]]
    known_span = [0, size_bytes if change.is_fully_known else 0]
    stored_diff = change.diff
    if len(stored_diff) > MAX_STORED_DIFF_LENGTH:
        stored_diff = stored_diff[:MAX_STORED_DIFF_LENGTH] + "\n…"
    path = str(resolved.path)
    status = f"{action} {resolved.display_name}: +{markers.count('+')} -{markers.count('-')} lines."
    return ToolOutput(
        "\n".join([status, *change.notes]),
        details=[
            FileReadRecord(path, compute_digest(change.new_data), known_span, size_bytes),
            FileChangeRecord(undo_key, path, stored_diff),
        ],
    )
