"""Threads, streams, Ctrl-C and other processes. `wait_for` sets flag 0, and waits for flag 1."""

import threading
import time
import weakref

import numpy as np
import pytest
from conftest import COMMON

import anywarp


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_python_runs_while_a_kernel_does(common):
    flags = np.zeros(2, np.int32)

    def release():
        until(lambda: flags[0])
        flags[1] = 1

    thread = threading.Thread(target=release)
    thread.start()
    common.kernel("wait_for")(1, 1, (flags,))
    thread.join()
    assert flags.tolist() == [1, 1]


def test_a_time_limit_and_cancel(common):
    flags = np.zeros(2, np.int32)
    with pytest.raises(anywarp.Cancelled, match="limit"):
        anywarp.Module(COMMON, time_limit=0.05).kernel("wait_for")(1, 1, (flags,))
    flags[0] = 0
    threading.Thread(target=lambda: until(lambda: flags[0]) or common.device.cancel()).start()
    with pytest.raises(anywarp.Cancelled):
        common.kernel("wait_for")(1, 1, (flags,))


def test_a_stream_orders_its_launches_and_keeps_their_arrays(common):
    saxpy, flags = common.kernel("saxpy"), np.zeros(2, np.int32)
    x, y = np.ones(8, np.float32), np.zeros(8, np.float32)
    first, second = common.device.stream(), common.device.stream()
    start = first.record()
    common.kernel("wait_for")(1, 1, (flags,), stream=first)
    try:
        saxpy(1, 32, (8, 2, x, y), stream=first)
        end = first.record()
        second.wait_event(end)
        saxpy(1, 32, (8, 2, y.view(), y), stream=second)
        x = weakref.ref(x)
        assert x() is not None
        assert not end.done
        assert not y.any()
    finally:
        flags[1] = 1
    second.synchronize()
    first.synchronize()
    assert y.tolist() == [6] * 8
    assert x() is None
    assert end.time_since(start) > 0


def test_a_streams_failure_comes_at_its_end():
    module = anywarp.Module("__global__ void k() { __trap(); }")
    with pytest.raises(anywarp.KernelFault), module.device.stream() as stream:
        module.kernel("k")(1, 1, (), stream=stream)


def test_ctrl_c_stops_a_kernel_that_never_ends(script):
    output = script("""
        import os, signal, threading, time
        module = anywarp.Module(COMMON)
        kernel = module.kernel("wait_for")

        def attempt(launch, presses=1, then=lambda flags: None):
            flags = np.zeros(2, np.int32)
            def press():
                while not flags[0]:
                    time.sleep(0.001)
                for _ in range(presses):
                    time.sleep(0.05)
                    os.kill(os.getpid(), signal.SIGINT)
                then(flags)
            threading.Thread(target=press).start()
            try:
                launch(flags)
                print("finished", flush=True)
            except BaseException as error:
                print(type(error).__name__, flush=True)

        def direct(flags):
            kernel(4, 32, (flags,))

        def queued(flags):
            with module.device.stream() as stream:
                kernel(4, 32, (flags,), stream=stream)

        attempt(direct)
        attempt(queued)
        if os.fork() == 0:
            attempt(direct)
            os._exit(0)
        os.wait()
        # The application's own handler may want the launch to finish.
        signal.signal(signal.SIGINT, lambda *_: None)
        attempt(direct, 1, lambda flags: time.sleep(0.1) or flags.fill(1))
        attempt(direct, 2)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        attempt(lambda flags: flags.fill(1) or time.sleep(60))
    """)
    stop = "KeyboardInterrupt"
    assert output.split() == [stop, stop, stop, "finished", "Cancelled", stop]


def test_ctrl_c_interrupts_a_compile(script, tmp_path):
    # A compiler that is stopped stands for a compile of any length.
    output = script(
        """
        import glob, os, signal, threading

        def attempt(work):
            children = [open(it).read() for it in glob.glob("/proc/self/task/*/children")]
            compilers = [int(it) for it in " ".join(children).split()]
            assert compilers
            for compiler in compilers:
                os.kill(compiler, signal.SIGSTOP)
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                work()
            except KeyboardInterrupt:
                print("interrupted")
            for compiler in compilers:
                os.kill(compiler, signal.SIGCONT)

        kernel, y = anywarp.Module(COMMON).kernel("saxpy"), np.ones(1, np.float32)
        attempt(lambda: kernel(1, 1, (1, 1, y, y)))
        kernel(1, 1, (1, 1, y, y))
        print(y[0])
        attempt(lambda: anywarp.Module("__global__ void other() {}"))
        """,
        ANYWARP_CACHE_DIR=str(tmp_path / "cache"),
    )
    assert output.split() == ["interrupted", "2.0", "interrupted"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(script, method):
    output = script(f"""
        import multiprocessing

        SOURCE = '''
            __constant__ int scale;
            __global__ void k(int x, int *out) {{ *out = scale * x; }}'''

        def work(kernel, x):
            out = np.zeros(1, np.int32)
            kernel(1, 1, (x, out))
            return int(out[0])

        if __name__ == "__main__":
            module = anywarp.Module(SOURCE)
            module.write_global("scale", 3)
            raw = anywarp.RawKernel(SOURCE.replace("scale;", "scale = 10;"), "k")
            jobs = [(module.kernel("k"), 1), (module.kernel("k"), 2), (raw, 3)]
            print(*(work(*job) for job in jobs))
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print(*pool.starmap(work, jobs, 1))
            print(*(work(*job) for job in jobs))
    """)
    assert output == "3 6 30\n" * 3


def test_a_forked_child_goes_on_from_its_parents_state(script):
    output = script("""
        import os, sys
        module = anywarp.Module('''
            __device__ int total, *alias = &total, *cell;
            __global__ void add(int *out) {
                static int calls;
                if (!calls++) cell = new int(0);
                *alias += 10, *cell += 100;
                *out = total + *cell + calls;
            }''')
        add, stream = module.kernel("add"), module.device.stream()
        out = module.device.zeros(1, np.int32)

        def step():
            with stream:
                add(1, 1, (out,), stream=stream)
            print(out.get()[0], flush=True)

        raw = anywarp.RawModule(code="__device__ int x; __global__ void k() { x++; }")
        raw.get_global("x")
        step()
        if os.fork() == 0:
            step()
            step()
            try:
                raw.get_function("k")((1,), (1,), ())
            except anywarp.Error as error:
                print("get_global" in str(error))
            sys.exit()
        assert os.wait()[1] == 0
        step()
    """)
    assert output.split() == ["111", "222", "333", "True", "222"]


def test_ctrl_c_stops_an_endless_launch_among_rapid_ones(script):
    body = """
        import os, signal, threading, time
        kernel, flags = anywarp.Module(COMMON).kernel("wait_for"), np.array([0, 1], np.int32)
        stuck = np.zeros(2, np.int32)

        def interrupt():
            while not stuck[0]:
                time.sleep(0.01)
            while True:
                time.sleep(0.2)
                os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        try:
            for array in [flags] * 1000 + [stuck]:
                kernel(1, 1, (array,))
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            print("stopped")
    """
    assert script(body) == "stopped\n"
