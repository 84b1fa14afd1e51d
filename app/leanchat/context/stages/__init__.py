"""The compaction stages. `planner.STAGES` lists them in the order in which they run."""
