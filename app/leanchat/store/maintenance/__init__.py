"""Backups, integrity checks, repair, recovery and erasure.

Operations that replace or rewrite files hold the `MaintenanceLock`. Only `backups` is imported at
start-up.
"""
