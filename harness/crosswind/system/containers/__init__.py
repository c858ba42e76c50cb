"""The container engine, which both builds and runtimes use."""
