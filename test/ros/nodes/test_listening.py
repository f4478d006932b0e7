from seadet_ros.ros.messages.cdr import deserialise
from seadet_ros.ros.messages.topics import RAW_IMAGES, TOPICS
from seadet_ros.ros.nodes.building import message_class
from seadet_ros.ros.nodes.listening import Listener, quality_of

IMAGE = message_class(TOPICS[RAW_IMAGES].type)


def join(probe):
    outlet = probe.node.create_publisher(IMAGE, RAW_IMAGES, quality_of(RAW_IMAGES))
    probe.until(outlet.get_subscription_count)
    return outlet


def burst(probe, outlet, heard, count):
    """Sent with the executor at rest, so that only the newest are left to hear."""
    heard.clear()
    for number in range(1, count + 1):
        outlet.publish(IMAGE(width=number))
    probe.until(lambda: heard and heard[-1].width == count)


def test_drops_are_counted_from_a_publisher_that_came_since_the_last_review(probe):
    heard = []
    listener = Listener(probe.node, RAW_IMAGES, heard.append)
    outlet = join(probe)
    burst(probe, outlet, heard, 1)
    burst(probe, outlet, heard, 30)
    assert listener.dropped == 30 - len(heard) > 0


def test_a_second_publishers_numbering_is_not_taken_for_drops(probe):
    heard = []
    listener = Listener(probe.node, RAW_IMAGES, heard.append)
    first = join(probe)
    listener.review()
    for _ in range(5):
        burst(probe, first, heard, 1)
    second = join(probe)
    for outlet in (second, first, second):
        burst(probe, outlet, heard, 1)
    probe.node.destroy_publisher(second)
    probe.until(lambda: probe.node.count_publishers(RAW_IMAGES) == 1)
    burst(probe, first, heard, 1)
    assert (listener.received, listener.dropped) == (9, 0)


def test_a_listener_may_take_bytes_and_keep_more_than_its_topic_usually_does(probe):
    heard = []
    listener = Listener(probe.node, RAW_IMAGES, heard.append, raw=True, depth=5)
    outlet = join(probe)
    for number in range(5):
        outlet.publish(IMAGE(width=number))
    probe.until(lambda: listener.drain() or len(heard) == 5)
    assert [deserialise(TOPICS[RAW_IMAGES].type, data).width for data in heard] == [0, 1, 2, 3, 4]
