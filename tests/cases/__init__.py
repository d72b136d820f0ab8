"""Writes the conformance cases. No expected value here comes from the emulator."""
