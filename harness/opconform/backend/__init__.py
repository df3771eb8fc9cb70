"""The plug-in interface: how a backend declares its kernels, is found, and is called."""
