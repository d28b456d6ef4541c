from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from care_etl.sources.bodies import plain_text
from care_etl.sources.records import RowFault


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<html><head><title>T</title><style>p{}</style></head><body><p>Has\n  gout.</p></body></html>", "Has gout."),
        ("<div>PLAN:</div><ul><li>Rest</li><li>Ice<br>daily</li></ul><p>End</p>", "PLAN:\nRest\nIce\ndaily\n\nEnd"),
        ("<p>Vas<b>quale</b> &amp; Jos&eacute;: BP <120, K < 3</p>", "Vasquale & José: BP <120, K < 3"),
        ("<p>Has <del>cancer </del><s>gout </s>asthma.</p>", "Has asthma."),
        ('<p>Well.<span style="display: none">Has <b>HIV</b></span><i hidden>x</i></p>', "Well."),
        ('<p><span style="text-decoration:line-through">No </span>fever</p>', "fever"),
        ("<table><tr><td>Na</td><td>140</td></tr><tr><td>K</td><td>4</td></tr></table>", "Na\t140\nK\t4"),
        ("<pre>HPI:\nWell.</pre>", "HPI:\nWell."),
        ('<html><meta charset="windows-1252">José', "José"),
        ("<div>" + "<font>" * 5000 + "Has gout.", "Has gout."),
        ("<3 drinks a week. <p> is not markup here.", "<3 drinks a week. <p> is not markup here."),
        (
            r"{\rtf1\ansi{\fonttbl{\f0\fcharset0 Arial;}}\f0 Jos\'e9 has \b gout\b0 .\par Rest.}",
            "José has gout.\nRest.",
        ),
        (r"{\rtf1 Has {\strike cancer }{\v HIV }{\deleted gout }asthma.}", "Has asthma."),
        (r"{\rtf1 Has \strike caf\u233?\strike0 asthma\v  x\plain .}", "Has asthma."),
        (r'{\rtf1 See {\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{the plan}}}.}', "See the plan."),
        (r"{\rtf1 Well{\pict\bin3 }}}}.}", "Well."),
        (r"{\rtf1 \{a\} \u-10179?\u-8704?}", "{a} 😀"),
    ],
    ids=lambda value: value[:30],
)
def test_a_body_becomes_what_its_reader_sees(body, text):
    assert plain_text(body) == text


def test_rtf_that_is_cut_short_is_a_fault():
    with pytest.raises(RowFault, match="cut short"):
        plain_text(r"{\rtf1 Cancer was ruled")


PIECES = r"< > </ <p> </p> </div> <!-- <s> <table> &# ; \ { } \u \u9999999 \uc \bin \'e \ansicpg 9 - \v \* a"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["<html>", "<!-- ", r"{\rtf1"]), st.lists(st.sampled_from([*PIECES.split(), "\0", "\ud800"])))
def test_broken_markup_is_text_or_a_fault(start, pieces):
    with suppress(RowFault):
        assert isinstance(plain_text(start + "".join(pieces) + "}"), str)
