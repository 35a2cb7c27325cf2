import io
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import treec
from tests.random_models import AWKWARD_TEXTS, random_model, random_rows
from tests.support import need_module, need_program, run_treec, unavailable
from tests.view.models import HOSTILE, HOSTILE_LABEL, TRIAGE, counted_tree, full_tree, long_chain
from treec.ir import CpRow, Feature, Leaf, Training, answer, find_leaf, top_down, truth
from treec.ir.nodes import count_uses
from treec.ir.phrases import printable
from treec.passes.rules import explained
from treec.view.diagram import ACCENT, PALETTE, Diagram, Edge, Vertex
from treec.view.forks import forks_of, regroup
from treec.view.pictures import DEFAULT_BOXES, Picture
from treec.view.render import render_diagram

pygraphviz, _ = need_module("pygraphviz"), need_module("matplotlib")
Image = need_module("PIL.Image")

MARKUP = [*AWKWARD_TEXTS, "<script>", "&lt; &#65; &", r"\N \G \l \\", "]]> --> #35;", "$x^$", "\x00\u202e"]


def texts_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_following_the_drawn_arms_gives_the_models_answer():
    for seed in range(150):
        model = random_model(seed)
        order = top_down(root := regroup(model.root))
        shared = {subtree for subtree, uses in count_uses(order).items() if uses > 1}
        forks = forks_of([node for node in order if not isinstance(node, Leaf)], model.features, shared)
        for row in random_rows(model, seed, 20):
            subtree, expected = root, answer(model, row).prediction
            while not isinstance(subtree, Leaf):
                question, arms, surrogates = forks[subtree]
                if not isinstance(question, Feature):
                    taken = [arm.child for arm in arms if arm.reply is truth(question, row)]
                elif surrogates and not any(row[question.name] in arm.reply for arm in arms):
                    taken = [find_leaf(subtree, row)]
                else:
                    taken = [arm.child for arm in arms if row[question.name] in arm.reply]
                (subtree,) = taken or [Leaf(None)]
            assert subtree.value == expected


def test_a_rules_parts_are_those_highlighted_for_its_rows():
    for seed in range(80):
        model = random_model(seed)
        for row in random_rows(model, seed, 8):
            if number := find_leaf(explained(model), row).reason.rule:
                picture = Picture(model, 0, row=row)
                vertices, edges, *_ = picture.diagram()
                lit = {vertex.id for vertex in vertices if vertex.highlight}
                lit |= {f"edge{at}" for at, edge in enumerate(edges) if edge.highlight}
                assert lit == set(picture.parts_of_rule(number))


def test_shares_widths_and_p_values_are_drawn():
    vertices, edges, _, legend, _ = Picture(counted_tree(), 0).diagram()
    assert (vertices[0].lines, vertices[0].shares, legend) == (
        ["x", "100 rows", "p < 0.001"],
        [0.6, 0.4],
        ["no", "yes"],
    )
    by_width = [edge.text for edge in sorted(edges, key=lambda edge: -edge.width)]
    assert by_width == ["≤ 2.5\nor missing", "> 2.5", "> 7\nor missing", "≤ 7"]
    pixels = Image.open(io.BytesIO(render_diagram(Diagram(vertices[:1], []), "png"))).convert("RGB")
    areas = {"#" + bytes(colour).hex(): count for count, colour in pixels.getcolors(10**6)}
    assert areas[PALETTE[0]] / areas[PALETTE[1]] == pytest.approx(1.5, rel=0.1)


def test_a_merged_graph_has_each_answer_once_with_all_its_rows():
    texts = texts_in(treec.show(counted_tree(), format="svg", merge=True))
    assert [text for text in texts if " rows" in text] == ["100 rows", "70 rows (70%)", "30 rows (30%)"]


def test_a_gap_and_an_unknown_test_are_drawn_as_no_answer():
    model = treec.parse(TRIAGE)
    assert texts_in(treec.show(model, format="svg")).count("no answer") == 1
    assert texts_in(treec.show(model, format="svg", row={"temperature": 36, "contact": ""})).count("no answer") == 2


def test_an_arm_names_no_value_that_cannot_reach_it():
    model = treec.parse(
        "input a: number optional\nif a < 5:\n    if a < 1: return 1\n    else: return 2\nelse: return 3"
    )
    assert [edge.text for edge in Picture(model, 0).diagram().edges] == ["< 5", "≥ 5\nor missing", "< 1", "≥ 1"]


def test_a_surrogate_split_is_drawn_as_its_first_test():
    model = treec.parse(
        "input a: number optional\ninput b: number optional\n"
        "if a < 1 or (a is missing and b < 2): return 1\nelse: return 2"
    )
    vertices, edges, *_ = Picture(model, 0).diagram()
    assert (vertices[0].lines, [edge.text for edge in edges]) == (["a", "if neither: by b"], ["< 1", "≥ 1"])
    model = treec.parse(
        "input a: text optional\ninput b: number optional\n"
        'if a == "p" or ((a not in {p, q} or a is missing) and b < 2): return 1\nelse: return 2'
    )
    assert [edge.text for edge in Picture(model, 0).diagram().edges] == ["p", "q"]


@pytest.mark.parametrize("shape", ["box", "square", "circle", "triangle"])
@pytest.mark.parametrize("sideways", [False, True])
def test_text_stays_text_in_svg(shape, sideways):
    vertices = [Vertex(f"v{at}", [text, text], shape) for at, text in enumerate(MARKUP)]
    edges = [Edge("v0", vertex.id, vertex.lines[0]) for vertex in vertices[1:]]
    texts = texts_in(render_diagram(Diagram(vertices, edges, MARKUP[-4], sideways=sideways), "svg"))
    for text in MARKUP[1:]:
        assert all(texts.count(printable(line)) >= 3 for line in text.split("\n")), text


def test_dot_is_a_graph_with_a_label_on_each_edge():
    graph = pygraphviz.AGraph(string=treec.show(treec.parse(HOSTILE), format="dot", row={"体温": 40}))
    assert (len(graph.nodes()), len(graph.edges())) == (5, 4)
    assert ["≥ 37.3" in edge.attr["label"] for edge in graph.edges() if edge.attr["color"] == ACCENT] == [True]


def test_mermaid_labels_hold_no_markup():
    vertices = [Vertex(f"v{at}", [text]) for at, text in enumerate(MARKUP)]
    labels = re.findall(
        r'^    v\d+\("(.*)"\)$', render_diagram(Diagram(vertices, []), "mermaid").decode(), re.MULTILINE
    )
    for text, label in zip(MARKUP, labels, strict=True):
        rows = label.split("<br/>")
        assert not re.search(r'["#<>&`$*\\]', re.sub(r"#\d+;", "", "".join(rows)))
        decoded = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), row) for row in rows]
        assert decoded == [*map(printable, text.split("\n"))]


@pytest.mark.parametrize("make", [lambda: full_tree(12), lambda: full_tree(300, shared=True), lambda: long_chain(500)])
def test_a_big_tree_is_cut_to_fit(make, caplog):
    assert len(Picture(model := make(), 0).diagram().vertices) <= DEFAULT_BOXES
    assert any(text.startswith("… ") for text in texts_in(treec.show(model, format="svg")))
    assert "drawn to depth" in caplog.text


def test_depth_is_obeyed_up_to_a_limit():
    assert len(Picture(full_tree(12), 0, depth=2).diagram().vertices) == 7
    assert len(Picture(full_tree(12), 0, 2, {f"x{at}": 0.0 for at in range(12)}).diagram().vertices) == 7 + 2 * 10
    with pytest.raises(treec.UnsupportedError, match="use a depth of 8 or less"):
        treec.show(full_tree(12), format="svg", depth=12)


def test_a_merged_chain_is_cut_before_its_long_edges_slow_graphviz():
    assert 20 < treec.show(long_chain(300), format="dot", merge=True).count(" -> ") < 150
    with pytest.raises(treec.UnsupportedError, match="use a depth of"):
        treec.show(long_chain(300), format="svg", merge=True, depth=300)


def test_any_model_is_drawn():
    for seed in range(30):
        model = random_model(seed, awkward=True, ensemble=seed % 2 == 0)
        assert texts_in(treec.show(model, format="svg", merge=seed % 3 == 0))


def test_a_model_draws_itself_in_a_notebook(monkeypatch):
    assert "100 rows" in texts_in(counted_tree()._repr_svg_())
    monkeypatch.setattr("treec.view.pictures.find_spec", lambda _: None)
    assert counted_tree()._repr_svg_() is None


def test_the_command_draws_quietly_and_the_same_each_time(tmp_path):
    counted_tree().save(tmp_path / "model.json")
    done = run_treec("show", "model.json", "-o", "tree.png", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (tmp_path / "tree.png").read_bytes() == treec.show(counted_tree(), format="png")


def test_plots_show_their_figures_and_the_same_bytes_each_time():
    table = (CpRow(0.6, 0, 1.0, 1.0, 0.1), CpRow(0.15, 1, 0.4, 0.5, 0.1), CpRow(0.01, 2, 0.25, 0.45, 0.1))
    model = replace(counted_tree(), training=Training("cart", 100, cp_table=table))
    svg = treec.show(model, plot="cp")
    assert {"Cross-validated error", "this tree", "0.15"} <= {*texts_in(svg)}
    assert treec.show(model, plot="cp") == svg
    assert {"x", "y", "71.4%", "28.6%"} <= {*texts_in(treec.show(model, plot="importance"))}
    data = {"x": [1] * 7 + [3] * 4, "y": [9] * 11, "label": ["no"] * 5 + ["yes"] * 6}
    counts = [text for text in texts_in(treec.show(model, plot="confusion", data=data)) if text.isdigit()]
    assert counts == ["5", "0", "2", "4"]


def test_plots_never_read_text_as_mathematics():
    model = treec.parse(HOSTILE)
    assert "=1+1 <b>$x^$" in texts_in(treec.show(model, plot="importance"))
    data = {"体温": [40], "=1+1 <b>$x^$": ["a"], "truth": [HOSTILE_LABEL]}
    assert "隔离" in texts_in(treec.show(model, plot="confusion", data=data, target="truth"))


@pytest.mark.parametrize("plot", [None, "importance"])
def test_chinese_is_drawn_in_png(plot, caplog):
    """Without a font, both names would be three boxes with about as much ink."""
    if not subprocess.check_output([need_program("fc-list"), ":lang=zh"]):
        unavailable("no Chinese font is installed")

    def ink(name):
        model = treec.parse(f"input {name}: number\nif {name} < 1: return 1\nelse: return 2\n")
        return sum(Image.open(io.BytesIO(treec.show(model, format="png", plot=plot))).convert("L").histogram()[:80])

    assert ink("鬱鬱鬱") > ink("一一一") + 50
    assert "no installed font" not in caplog.text
