"""How `explain`, `profile` and `adapters` read, and what a `jax.profiler` trace calls us."""

import dataclasses
import pickle
import sys
import weakref
from html.parser import HTMLParser

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxwgpu as jw
from jaxwgpu.runtime import adapters, history
from jaxwgpu.runtime.counters import Tally, record
from tests.support import device, noise

SCRIPT = '"><script>alert(`<b>`)</script>'
SHAPE = (128, 256)


class Page(HTMLParser):
    """What a browser would make of a display."""

    def __init__(self, shown):
        super().__init__()
        self.text, self.elements, self._open = "", [], []
        self.feed(shown._repr_html_())
        assert not self._open
        assert not {"script", "link", "img"} & {tag for tag, _ in self.elements}

    def handle_starttag(self, tag, attributes):
        self._open.append(tag)
        self.elements.append((tag, dict(attributes)))

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data * ("style" not in self._open)

    def count(self, name):
        return sum(name in [tag, *own.get("class", "").split()] for tag, own in self.elements)


def array(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def profiled(function, arguments):
    with jw.profile() as counted:
        for x in arguments:
            jax.block_until_ready(function(x))
    return counted


def words(shown):
    return " ".join(str(shown).split())


def a_call(name):
    tally = Tally(True, bytes_uploaded=8, device_seconds=2, began=10, first_submit=11, ended=16)
    return tally.as_record(name)


def test_explain_draws_what_it_prints():
    page = Page(jw.explain(lambda x: jnp.exp(jnp.linalg.qr(x)[1]).sum(1))(array(10, 10)))
    for part in ["float32[10,10]", "400 bytes up", "sum over 10 columns", "40 bytes down"]:
        assert part in page.text
    assert "no kernel for qr" in page.text and "too little work" in page.text
    assert "@compute" not in page.text


@pytest.mark.parametrize("has_pygments", [True, False])
def test_wgsl_is_shown_unchanged(monkeypatch, has_pygments):
    if not has_pygments:
        monkeypatch.setitem(sys.modules, "pygments.lexers.wgsl", None)
    found = jw.explain(jw.sum, wgsl=True)(array(10))
    page = Page(found)
    assert found._regions[0].runs[0].kernels[0].source in page.text
    assert page.count("details") == 1 and bool(page.count("jw-k")) == has_pygments


def test_many_regions_are_folded_but_a_refusal_is_not():
    def chain(x, large):
        for _ in range(7):
            x = jw.softmax(x)
        with jw.options(memory_limit=10):
            return x, jw.sum(large)

    text = Page(jw.explain(chain)(array(4), array(64))).text
    assert text.index("Region 8 would be refused") < text.index("4 more regions")
    assert "memory_limit" in text


def test_names_are_text(monkeypatch):
    def function(x):
        return jw.sum(x), x.astype(jnp.bfloat16).max()

    function.__name__ = SCRIPT
    assert SCRIPT in Page(jw.explain(function)(array(4))).text

    named = dataclasses.replace(device().adapter, name=SCRIPT, driver=SCRIPT)
    monkeypatch.setattr(device(), "adapter", named)
    assert SCRIPT in Page(jw.explain(jw.sum)(array(4))).text
    with jw.profile() as counted:
        jw.sum(noise(SHAPE)).block_until_ready()
        record(a_call(SCRIPT), [])
    page = Page(counted)
    assert page.text.count(SCRIPT) == 3  # The adapter, a bar and a row.
    assert any(own.get("title", "").startswith(SCRIPT) for _, own in page.elements)

    monkeypatch.setattr(adapters, "_found", [named])
    assert Page(jw.adapters()).text.count(SCRIPT) == 2


def test_reasons_are_text(monkeypatch):
    def refuse(_):
        raise jw.errors.UnsupportedError("<script>alert(1)</script> lacks `<i>`")

    monkeypatch.setattr(device(), "require_dtypes", refuse)
    assert "<script>alert(1)</script> lacks <i>" in Page(jw.explain(jw.sum)(array(4, 101))).text


def test_adapters_are_a_list_that_reads_as_a_table(monkeypatch):
    found = jw.adapters()
    assert isinstance(found, list) and found == adapters.adapters()
    assert found[0] is adapters.adapters()[0]
    assert repr(found).splitlines()[0].split() == ["index", "name", "kind", "api", "driver"]
    assert found[0].driver in repr(found) and found[0].name in Page(found).text
    found.append(None)
    assert repr(found).endswith(", None]") and found._repr_html_() is None
    monkeypatch.setattr(adapters, "_found", [])
    assert "No WebGPU adapter" in str(jw.adapters()) and "No WebGPU" in Page(jw.adapters()).text


def test_a_profile_has_a_row_for_each_function():
    @jw.fuse
    def total(x):
        return x.sum()

    counted = profiled(lambda x: (jw.sum(x), total(x)), [noise(SHAPE)] * 2)
    assert "sum 2 " in words(counted) and "a region of total 2 " in words(counted)
    assert Page(counted).count("jw-bar") >= 4 * 3 and "streamed" not in str(counted)
    assert len(dataclasses.fields(counted)) == 7


def test_an_empty_profile_says_why_it_may_be():
    counted = profiled(jw.sum, [])
    assert "wait for results" in words(counted) and "wait for results" in Page(counted).text


def test_phases_follow_each_other_unless_streamed():
    assert a_call("sum").phases == ((0, 1), (1, 2), (3, 3))
    with jw.options(memory_limit="96KiB"):
        counted = profiled(jw.sum, [noise(SHAPE)])
    upload, kernels, _ = counted._history.records[-1].phases
    assert kernels.start < upload.start + upload.seconds
    assert "the stages overlap" in words(counted) and Page(counted).count("jw-streamed") == 3


def test_a_long_profile_stays_small_and_loses_no_call():
    with jw.profile() as counted:
        for k in range(5000):
            crossing = history.Crossing(k if k % 10 else -1, np.dtype("u1"), (9,), 9, True, False)
            record(a_call(f"f{k}"), [crossing])
    kept = counted._history
    assert len(pickle.dumps(kept)) < 100_000 and len(counted._repr_html_()) < 60_000
    for records in (kept.records, kept.by_name.values()):
        assert sum(record.calls for record in records) == 5000
        assert sum(record.seconds for record in records) == 6 * 5000
    assert "Each bar adds up 128 calls" in words(counted)
    assert "uploaded 500 times" in words(counted)


def test_a_repeated_upload_gets_a_hint():
    counted = profiled(jw.sum, [noise((160, 256))] * 4)  # No test puts an array of this size.
    assert "float32[160,256] was uploaded 4 times (640 KiB)" in Page(counted).text
    assert "`put` it once" in words(counted)


def test_new_values_at_one_address_get_no_hint():
    def loop(x):
        return jax.lax.scan(lambda x, _: (x + 1, jw.sum(x)), x, length=5)

    counted = profiled(jax.jit(loop), [noise(SHAPE)])
    assert counted.callbacks == 5 and "was uploaded" not in words(counted)


def test_put_is_not_advised_for_what_is_put():
    x = jw.put(noise(SHAPE))
    assert "`put`" not in words(profiled(jw.sum, [x] * 4))
    text = words(profiled(jw.sum, [jnp.array(x)] * 4))
    assert "already `put`" in text and "`put` it once" not in text


def test_a_round_trip_gets_a_hint_to_fuse():
    text = words(profiled(jax.jit(lambda x: jw.sum(jw.add(x, x))), [jw.put(noise(SHAPE))] * 4))
    assert "an earlier call's result: `fuse`" in text and "`put`" not in text


def test_state_that_is_changed_outside_fuse_gets_a_hint():
    step, x = jw.fuse(lambda x: x / x.max()), jw.put(noise(SHAPE))
    for between, is_hinted in [(lambda x: x + 1, True), (lambda x: x, False)]:
        with jw.profile() as counted:
            for _ in range(5):
                x = between(step(x))
        assert ("into the fused step" in words(counted)) == is_hinted


def test_reading_the_results_of_much_larger_inputs_gets_no_hint_on_state():
    x, step = noise((16, *SHAPE)), jw.fuse(lambda x: x.sum(0))
    with jw.profile() as counted:
        for _ in range(5):
            np.asarray(step(x))
    assert counted.bytes_uploaded == 16 * counted.bytes_downloaded
    assert "into the fused step" not in words(counted)


def test_hints_on_tiny_calls_and_compilation():
    with jw.profile() as counted:
        for _ in range(30):
            assert ("fixed cost" in words(counted)) == (counted._history.tiny_calls >= 20)
            record(a_call("sum")._replace(device_seconds=1e-5), [])
    assert "30 callbacks each moved under 64 KiB" in words(counted)
    assert "before the block" not in words(counted)
    counted.pipelines_compiled = 2
    assert "The block compiled 2 kernels" in words(counted)


def test_a_profile_keeps_no_array():
    x = noise(SHAPE)
    alive, kept = weakref.ref(x), history.crossings([x], [], lambda _: False)
    del x
    assert kept and alive() is None


def test_callbacks_are_named_in_a_trace(tmp_path):
    @jw.fuse
    def total(x):
        return x.sum()

    def work():
        jax.block_until_ready((jw.var(noise(10)), total(noise(10))))

    work()
    with jax.profiler.trace(tmp_path):
        work()
    (path,) = tmp_path.rglob("*.xplane.pb")
    planes = jax.profiler.ProfileData.from_file(str(path)).planes
    names = {event.name for plane in planes for line in plane.lines for event in line.events}
    assert {"jaxwgpu.var", "jaxwgpu.region of total"} <= names
