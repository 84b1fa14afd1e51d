"""Revokes a remembered command once a tool call has changed a file that the command names."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from leanchat.system.cancellation import await_shielded_futures
from leanchat.tools.approval_store import ApprovalStore, Permission, StoredApproval
from leanchat.tools.command_files import find_named_files

_Snapshot = dict[StoredApproval, dict[Path, tuple[int, int, int]]]
"""For each remembered command, the inode, change time and size of each file that it names."""


class CommandApprovalTracker:
    """Compares files before and after each call, so the user's own edits revoke nothing."""

    def __init__(self, approvals: ApprovalStore) -> None:
        self._approvals = approvals
        self._active_snapshots: dict[object, _Snapshot] = {}

    @asynccontextmanager
    async def track_changes(self, running_commands: Collection[Permission]) -> AsyncIterator[None]:
        """Wrap a call that may change files. `running_commands` do not revoke themselves."""
        approvals = [
            approval
            for approval in await self._approvals.list_approvals()
            if approval.permission.kind in ("command", "prefix")
            and approval.permission not in running_commands
        ]
        if not approvals:
            yield
            return
        call_key = object()
        snapshot = await asyncio.to_thread(_take_snapshot, approvals)
        self._active_snapshots[call_key] = snapshot
        try:
            yield
        finally:
            # A separate task, so that cancellation cannot skip the revocation.
            revocation = asyncio.ensure_future(self._revoke_changed_approvals(snapshot))
            revocation.add_done_callback(lambda _: self._active_snapshots.pop(call_key))
            await await_shielded_futures([revocation])
            revocation.result()

    async def revoke_outdated_approvals(self) -> None:
        """Revoke the commands whose files were changed by calls that are still running."""
        for snapshot in list(self._active_snapshots.values()):
            await self._revoke_changed_approvals(snapshot)

    async def _revoke_changed_approvals(self, snapshot: _Snapshot) -> None:
        current_snapshot = await asyncio.to_thread(_take_snapshot, list(snapshot))
        changed_approvals = {
            approval for approval, files in snapshot.items() if files != current_snapshot[approval]
        }
        # An approval that was renewed meanwhile has a different `created_at`, and is kept.
        for approval in changed_approvals.intersection(await self._approvals.list_approvals()):
            await self._approvals.revoke_approval(approval.id)


def _take_snapshot(approvals: list[StoredApproval]) -> _Snapshot:
    snapshot: _Snapshot = {approval: {} for approval in approvals}
    for approval in approvals:
        permission = approval.permission
        for path in find_named_files(permission.subject, Path(permission.location)):
            with suppress(OSError):
                status = path.stat()
                changed_at_ns = max(status.st_mtime_ns, status.st_ctime_ns)
                snapshot[approval][path] = status.st_ino, changed_at_ns, status.st_size
    return snapshot
