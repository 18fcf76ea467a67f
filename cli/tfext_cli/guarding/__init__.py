"""The parts of tfext guard. The foreground only watches; a detached keeper owns the command."""
