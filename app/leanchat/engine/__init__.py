"""The API that both front ends call, and the runs behind it."""
