"""Backups and integrity checks of an open store."""

from leanchat.core.store_errors import BackupFile
from leanchat.engine.database import Database


class MaintenanceService:
    """Creates and lists backups. To repair a store, see `store_operations`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def get_store_size_bytes(self) -> int:
        return await self._database.run_read(lambda store: store.size_bytes)

    async def list_backups(self) -> list[BackupFile]:
        return await self._database.run_read(lambda store: store.backups.list_backups())

    async def create_backup(self) -> BackupFile:
        return await self._database.run_maintenance(lambda store: store.backups.create_backup())

    async def create_backup_if_due(self) -> None:
        await self._database.run_maintenance(lambda store: store.backups.create_backup_if_due())

    async def check_store_if_flagged(self) -> None:
        """Check the file if an earlier launch detected damage. Raises `DamagedStoreError`."""
        await self._database.run_read(lambda store: store.check_if_flagged())
