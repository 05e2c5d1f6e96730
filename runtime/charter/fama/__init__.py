"""FAMA: find how a model fails (`diagnosis`), then add only the `modules` that treat it (`mitigation`)."""
