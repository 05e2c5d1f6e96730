"""Language models behind one small protocol: a server, an in-process model or a script."""
