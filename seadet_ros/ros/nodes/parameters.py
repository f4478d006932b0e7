"""A settings class as a node's ROS parameters."""

from collections.abc import Callable
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from seadet_ros.errors import InputError
from seadet_ros.settings.declaring import Settings, allowed_values, refuse_unknown
from seadet_ros.settings.parameters import known_names, ros_value

S = TypeVar("S", bound=Settings)


def declare(node: Node, kind: type[S], on_change: Callable[[S], None] = lambda _: None) -> S:
    """`on_change` gets the settings whenever a live one changes. It may refuse with InputError."""
    ours = [
        name
        for name in node._parameter_overrides
        if not name.startswith(("qos_overrides", "start_type"))
    ]
    refuse_unknown(ours, known_names(ours), "parameter")
    values: dict[str, Any] = {}
    for name, field in kind.parameters(ours).items():
        about = ParameterDescriptor(
            description=field.metadata["help"],
            additional_constraints=allowed_values(field),
            read_only=not field.metadata["live"],
            dynamic_typing=True,  # So that 5 will do for 5.0. The settings class checks the type.
        )
        default = ros_value(field.default)
        values[name] = node.declare_parameter(name, default, about).value

    def change(parameters: list[Parameter]) -> SetParametersResult:
        changed = {each.name: each.value for each in parameters if each.name in values}
        try:
            if changed:
                on_change(kind.of(**values | changed))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        values.update(changed)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
    return kind.of(**values)
