"""Steps that a person takes in the dashboard."""

import re

VIEWS = ("Overview", "Over time", "Network", "People", "Contagion", "Topics")
SETTLED = """() => !document.querySelector('[aria-busy=true]') &&
    [...document.querySelectorAll('.chart')].every((chart) => chart.querySelector('svg, .failure'))"""


def settle(page):
    """Wait until the view is drawn, and check that it is whole."""
    page.wait_for_function(SETTLED)
    assert page.locator(".failure").all_inner_texts() == []
    assert not re.search(r"\b(undefined|NaN|null|Infinity|false|object)\b", page.inner_text("main"))


def open_view(page, name):
    page.locator("nav").get_by_text(name).click()
    page.wait_for_selector(f"nav [aria-current]:text-is('{name}')")
    settle(page)


def point_at(page, mark):
    """Plotly listens on a layer above its marks, so the mouse goes to where the mark is."""
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_selector(".hovertext")


def click_on(page, mark):
    point_at(page, mark)
    page.mouse.down()
    page.mouse.up()
