import pytest
from std_msgs.msg import String
from std_srvs.srv import SetBool

from seadet_ros.ros.nodes.executor import Executor


@pytest.fixture
def node(probe):
    """The probe's own, served by our executor in place of rclpy's."""
    probe.executor.remove_node(probe.node)
    probe.executor = Executor(probe.node)
    return probe.node


def test_timers_subscriptions_services_clients_and_tasks_are_all_served(probe, node):
    heard, rings = [], []
    node.create_subscription(String, "words", heard.append, 1)
    outlet = node.create_publisher(String, "words", 1)
    node.create_timer(0.01, lambda: rings.append(outlet.publish(String(data="ahoy"))))
    node.create_service(SetBool, "echo", lambda asked, _: SetBool.Response(success=asked.data))
    assert probe.call(SetBool, "echo", SetBool.Request(data=True)).success
    task = probe.executor.create_task(lambda: 7)
    probe.until(lambda: heard and len(rings) > 2 and task.done())
    assert (heard[0].data, task.result()) == ("ahoy", 7)


def test_a_callback_that_raises_loses_no_other_callbacks_trigger(probe, node):
    called = []
    for callback in (lambda: 1 / 0, lambda: called.append("second")):
        node.create_guard_condition(callback).trigger()
    with pytest.raises(ZeroDivisionError):
        probe.executor.spin_once(timeout_sec=0)
    probe.executor.spin_once(timeout_sec=0)
    assert called == ["second"]


def test_a_subscription_that_is_destroyed_while_its_message_waits_is_passed_over(probe, node):
    heard = []

    def hear_once(message):
        heard.append(message.data)
        for each in subscriptions:
            node.destroy_subscription(each)

    subscriptions = [node.create_subscription(String, "words", hear_once, 1) for _ in range(2)]
    outlet = node.create_publisher(String, "words", 1)
    probe.until(lambda: outlet.get_subscription_count() == 2)
    outlet.publish(String(data="ahoy"))
    probe.until(lambda: heard)
    probe.executor.spin_once(timeout_sec=0)
    assert heard == ["ahoy"]
