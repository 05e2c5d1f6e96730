"""Compiles a checked spec, once, into Python functions."""

from charter_dsl.compiler.declarations import DeclarationCompiler
from charter_dsl.compiler.settings import read_locale

__all__ = ["DeclarationCompiler", "read_locale"]
