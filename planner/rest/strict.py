from typing import Any

from rest_framework import serializers


class Strict(serializers.Serializer):
    """A field that was silently ignored would give the answer to another question."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({name: ["There is no such field."] for name in sorted(unknown)})
        return super().to_internal_value(data)
