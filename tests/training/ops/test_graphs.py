from types import SimpleNamespace

from rpl_training.ops import graphs


def test_a_second_task_leaves_warp_its_wrapper_of_the_stream(monkeypatch):
    """Without a GPU, the streams are stand-ins."""
    streams = [SimpleNamespace(cuda_stream=1)]
    monkeypatch.setattr(graphs.wp, "get_stream", lambda _: streams[-1])
    monkeypatch.setattr(graphs.wp, "stream_from_torch", lambda stream: stream)
    monkeypatch.setattr(graphs.wp, "set_stream", lambda stream, *_, **__: streams.append(stream))
    for handle in (7, 7, 0, 0):
        graphs.lend_stream_to_warp(SimpleNamespace(cuda_stream=handle), "cuda:0")
    assert [stream.cuda_stream for stream in streams] == [1, 7, 0]
