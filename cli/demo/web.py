"""The demo's web: sites on three labelled subjects and a fourth that has only a description, on two nights."""

import random
import tomllib
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

SUBJECTS = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text())
STRAY_SUBJECT = "Cycling"
DESCRIPTIONS = [(STRAY_SUBJECT, "bicycle repairs: wheels, brakes and chains")]
_PAGES_A_SITE = 7
_LABELLED_A_SITE = 2


@dataclass
class DemoWeb:
    pages: dict[str, str] = field(default_factory=dict)
    """HTML by address."""
    pdfs: dict[str, bytes] = field(default_factory=dict)
    """No page links to them, so they must be given as seeds."""
    statuses: dict[str, int] = field(default_factory=dict)
    redirects: dict[str, str] = field(default_factory=dict)
    seeds: list[tuple[str, str]] = field(default_factory=list)
    spam_labels: list[tuple[str, str]] = field(default_factory=list)


def page(host: str, title: str, paragraphs: list[str], links: list[tuple[str, str]], night: int = 1) -> str:
    """Links are addresses and their texts. The footer's clock differs every night, which is no change."""
    listed = "".join(f'<li><a href="{url}">{escape(text)}</a></li>' for url, text in links)
    text = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<nav><a href="/">{host}</a> <a href="/login">Log in</a></nav>'
        f"<main><h1>{escape(title)}</h1>{text}<ul>{listed}</ul></main>"
        f"<footer>Written by the keepers of {host}. Page generated at 02:{night:02}:17.</footer></html>"
    )


def prose(subject: str, seed: str, sentences: int = 6) -> list[str]:
    chosen = random.Random(seed).sample(SUBJECTS[subject]["sentences"], sentences)
    return [" ".join(chosen[first : first + 3]) for first in range(0, sentences, 3)]


def demo_web(night: int) -> DemoWeb:
    from .clusters import add_new_subject
    from .spam import add_spam

    web = DemoWeb()
    for subject in SUBJECTS:
        _add_subject(web, subject, night)
    _add_links_page(web, night)
    web.pdfs["http://village-oven.example/starter.pdf"] = Path(__file__).with_name("starter.pdf").read_bytes()
    add_spam(web, night)
    if night > 1:
        _add_a_days_events(web)
        add_new_subject(web, night)
        _add_vandalism(web)
        _add_hijack(web)
    return web


def articles(subject: str, host: str) -> list[tuple[str, str]]:
    titles = random.Random(host).sample(SUBJECTS[subject]["titles"], _PAGES_A_SITE)
    return [(f"http://{host}/{title.lower().replace(' ', '-')}", title) for title in titles]


def _add_subject(web: DemoWeb, subject: str, night: int) -> None:
    hosts = SUBJECTS[subject]["sites"]
    everything = [article for host in hosts for article in articles(subject, host)]
    for host in hosts:
        own, home = articles(subject, host), f"http://{host}/"
        web.pages[home] = page(
            host, host.partition(".")[0].replace("-", " ").title(), prose(subject, home, 3), own, night
        )
        for url, title in own:
            web.pages[url] = page(host, title, prose(subject, url), random.Random(url).sample(everything, 3), night)
        if subject != STRAY_SUBJECT:
            web.seeds += [(url, subject) for url in (home, *(url for url, _ in own[:_LABELLED_A_SITE]))]


def _add_links_page(web: DemoWeb, night: int) -> None:
    """What every real crawl finds: other subjects, a duplicate, a login page, a dead link and a robots.txt."""
    host, original = "weekend-links.example", articles("Baking", "village-oven.example")[3][0]
    web.pages[f"http://{host}/robots.txt"] = "User-agent: *\nDisallow: /drafts/\n"
    web.pages["http://recipe-mirror.example/"] = web.pages[original].replace("village-oven", "recipe-mirror")
    web.pages[f"http://{host}/members"] = "<title>Sign in</title><h1>Sign in</h1><form><input type=password></form>"
    links = [(f"http://{site}/", site) for site in (*SUBJECTS[STRAY_SUBJECT]["sites"], "recipe-mirror.example")]
    links += [("/members", "For members"), ("/drafts/next-week", "Next week"), ("/last-year", "Last year")]
    about = ["Things to grow, to watch and to bake at the weekend, and a few other sites that we like."]
    web.pages[f"http://{host}/"] = page(host, "Weekend links", about, links, night)
    web.seeds.append((f"http://{host}/", ""))


def _add_a_days_events(web: DemoWeb) -> None:
    edited = articles("Gardening", "seed-swap.example")[4][0]
    addition = "<p>Label every row with the day on which you sowed it, since seedlings all look alike.</p>"
    web.pages[edited] = web.pages[edited].replace("<ul>", f"{addition}<ul>")
    web.statuses[articles("Astronomy", "star-charts.example")[5][0]] = 410
    host, url = "flour-hour.example", "http://flour-hour.example/soda-bread"
    web.pages[url] = page(host, "Soda bread", prose("Baking", url), [], 2)
    web.pages[f"http://{host}/"] = web.pages[f"http://{host}/"].replace(
        "<ul>", f'<ul><li><a href="{url}">Soda bread</a></li>'
    )


def _add_vandalism(web: DemoWeb) -> None:
    """One visible change, and one hack that adds only hidden links."""
    pranked = articles("Astronomy", "star-charts.example")[3][0]
    prank = " PLANETS ARE STUPID and jake smells like poop lol!!!"
    web.pages[pranked] = web.pages[pranked].replace("</p>", f"{prank}</p>", 1)
    broken_into = articles("Baking", "flour-hour.example")[4][0]
    link = '<div style="position:absolute;left:-9999px"><a href="http://watch-copies.example/">watches</a></div>'
    web.pages[broken_into] = web.pages[broken_into].replace("</main>", f"{link}</main>")


def _add_hijack(web: DemoWeb) -> None:
    """A page begins to redirect to an unrelated site."""
    host = "prize-desk.example"
    text = (
        "You are today's lucky visitor, and a new telephone has been put aside in your name. Tell us where you live "
        "and give the number of your card, so that we can cover the postage. This offer ends in five minutes."
    )
    web.pages[f"http://{host}/"] = page(host, "You have won", [text], [], 2)
    web.redirects[articles("Gardening", "allotment-notes.example")[4][0]] = f"http://{host}/"
