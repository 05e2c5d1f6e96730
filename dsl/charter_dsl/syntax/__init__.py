"""The syntax tree. Nodes compare by identity, so that later passes can keep tables about them."""

from charter_dsl.syntax.declarations import *  # noqa: F403
from charter_dsl.syntax.expressions import *  # noqa: F403
from charter_dsl.syntax.masks import *  # noqa: F403
from charter_dsl.syntax.safeguards import *  # noqa: F403
from charter_dsl.syntax.stored import *  # noqa: F403
