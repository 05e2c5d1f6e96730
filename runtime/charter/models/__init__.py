"""Language models behind one small protocol: a server, an in-process model or a script."""

from charter.models.protocol import Model
from charter.policy import ModelConfig

__all__ = ["Model", "open_model"]


def open_model(config: ModelConfig) -> Model:
    """The model that a policy names. Close it with `aclose`; conversations can share it."""
    if config.base_url:
        from charter.models.server import ServerModel

        return ServerModel(config)
    from charter.models.local import LocalModel

    return LocalModel(config.name, context=config.context, template_options=config.template_options)
