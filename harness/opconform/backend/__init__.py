"""The plug-in interface, discovery, direct calls and worker processes."""
