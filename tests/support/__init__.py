"""Test support: drivers for the engine and both front ends, a fake provider, and real servers."""
