"""The live systems behind a spec's `service` declarations."""
