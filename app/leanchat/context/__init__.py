"""Plans what the next request contains. No module here performs I/O or reads a clock."""
