"""What all sections of crawl-classify.toml have in common."""

from typing import Annotated, Any, Literal, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
"""A list, for which one string may stand."""


def plain_name(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


class Section(BaseModel):
    """The docstring under each field is its comment in a new project's file, and its line in docs/settings.md."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        tidy = {}
        for name, value in values.items():
            if (key := plain_name(name)) in tidy:
                raise ValueError(f"`{key}` is set twice")
            field = cls.model_fields.get(key)
            is_choice = field is not None and get_origin(field.annotation) is Literal and isinstance(value, str)
            tidy[key] = plain_name(value).replace("_", "-") if is_choice else value
        return tidy
