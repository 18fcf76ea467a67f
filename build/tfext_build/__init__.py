"""Makes archives. Internal: the public interface is the `tfext` command."""
