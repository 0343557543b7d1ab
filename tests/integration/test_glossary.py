"""`warpglass explain`, and the docs that come from it."""

import json

import pytest

from harness import ROOT
from result_support import refusal


def terms(warpglass, *words):
    return json.loads(warpglass.command("explain", *words, "--format", "json").stdout)["terms"]


def test_the_docs_have_the_current_glossary(warpglass):
    """The head of src/report/glossary_terms.cpp says how to write it again."""
    page = (ROOT / "docs/metrics.md").read_text()
    glossary = warpglass.command("explain", "--format", "markdown").stdout
    assert page[page.index("## Glossary") :] == glossary


def test_each_term_answers_to_its_own_name(warpglass):
    every = terms(warpglass)
    listed = " ".join(warpglass.command("explain").stdout.split())
    assert len({term["id"] for term in every}) == len(every) > 80
    for term in every:
        assert term["name"] in listed
        assert term["action"] or not term["better"]
        assert terms(warpglass, term["name"]) == [term]


@pytest.mark.parametrize("words", ["lanes in use", "Lane-Efficiency", "active_lane_instructions"])
def test_an_entry_says_what_it_means_which_way_is_better_and_what_to_do(warpglass, words):
    text = warpglass.command("explain", *words.split()).stdout
    assert text.startswith("lanes in use  higher is better\n  The share of a warp's lanes")
    assert "Try: Have neighbouring lanes" in text


@pytest.mark.parametrize(
    "row, term",
    [("ALU:fetch", "alu_fetch_ratio"), ("live at peak", "live_registers"), ("spills", "spills")],
)
def test_the_analyzers_rows_are_found_as_printed(warpglass, row, term):
    assert [each["id"] for each in terms(warpglass, row)] == [term]


def test_an_unknown_term_gets_a_suggestion(warpglass):
    assert "occupancy" in refusal(warpglass, "explain", "ocupancy")
    assert "text, json or markdown" in refusal(warpglass, "explain", "--format", "xml")
