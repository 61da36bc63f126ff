"""The demo's spam: hosts of five kinds, which a neglected guestbook links to, and labels for some of them."""

import random

from .web import SUBJECTS, DemoWeb, page

_GUESTBOOK = "http://open-guestbook.example/"
_FARM = [f"link-{word}.example" for word in ("barn", "depot", "garden", "harbour", "market", "orchard", "square")]
_FARM += ["link-tower.example", "link-valley.example"]
_STUFFED = {
    "pills-direct.example": "cheap pills pharmacy online buy meds discount fast delivery",
    "lucky-spins.example": "casino slots bonus jackpot poker online best free spins",
}
_TOWNS = "Ashford Bexley Corby Dover Epsom Frome Goole Hythe Ilkley Jarrow Kendal Louth"
# These break no rule, so only a model that has seen a few of them finds the others.
_GADGETS = ("kettles", "torches", "trowels", "tripods", "whisks", "helmets", "lanterns")
_PRAISE = (
    "Our experts tested all the {0} so that you need not.",
    "These {0} are the best {0} of the year.",
    "Check the price of these {0} today, while stocks last.",
    "You will not believe how good {0} can be.",
    "Number one is our pick for anyone who wants {0}.",
    "We may earn a fee when you order {0} through us.",
    "Thousands of readers chose their {0} with this guide.",
    "Hurry, because this offer on {0} ends soon.",
)


def add_spam(web: DemoWeb, night: int) -> None:
    honest = [host for subject in SUBJECTS.values() for host in subject["sites"]]
    reviews = [f"top-ten-{gadget}.example" for gadget in _GADGETS]
    stuffed = _STUFFED | ({"quick-cash.example": "payday loans cash fast credit cheap debt today"} if night > 1 else {})
    for host in _FARM:
        partners = [(f"http://{other}/", "great resources") for other in _FARM if other != host]
        web.pages[f"http://{host}/"] = page(host, "Partner sites", [f"Welcome to {host}."], partners, night)
    for host, keywords in stuffed.items():
        web.pages[f"http://{host}/"] = page(host, keywords, [_jumble(keywords, host)], [], night)
    for host, gadget in zip(reviews, _GADGETS, strict=True):
        text = " ".join(random.Random(host).sample(_PRAISE, 5)).format(gadget)
        offers = [(f"/login?offer={number}", "Check price") for number in range(1, 11)]
        web.pages[f"http://{host}/"] = page(host, f"The ten best {gadget} to order now", [text], offers, night)
    hosts = [*_FARM, *stuffed, *reviews, _add_doorways(web, night), _add_hidden_text(web, night)]

    entries = [(f"http://{host}/", f"Visitor {number}: lovely site!") for number, host in enumerate(hosts, 1)]
    about = "Anyone may sign this book and leave the address of their own site. Nobody has tidied it for years."
    web.pages[_GUESTBOOK] = page("open-guestbook.example", "Our guestbook", [about], entries, night)
    web.seeds.append((_GUESTBOOK, ""))
    web.spam_labels += [(host, "spam") for host in (*_FARM[:3], *reviews[:5], "pills-direct.example")]
    others = ("open-guestbook.example", "weekend-links.example")
    web.spam_labels += [(host, "nonspam") for host in (*honest[::3], *honest[1::3], *others)]


def _add_doorways(web: DemoWeb, night: int) -> str:
    host = "loans-near-you.example"
    text = (
        "Do you need a payday loan in {0}? Our lenders pay cash within the hour, with no credit check and no forms to "
        "fill in. Cheap loans are waiting for you and your neighbours, whatever your debt. Apply now, before the best "
        "rates in your area are gone for good."
    )
    towns = [(f"http://{host}/{town.lower()}", town) for town in _TOWNS.split()]
    web.pages[f"http://{host}/"] = page(host, "Loans near you", ["Choose your town."], towns, night)
    for url, town in towns:
        web.pages[url] = page(host, f"Payday loans in {town}", [text.format(town)], [], night)
    return host


def _add_hidden_text(web: DemoWeb, night: int) -> str:
    host = "holiday-snaps.example"
    hidden = f'<div style="position: absolute; left: -9000px">{_jumble("replica rolex cheap watches buy", host)}</div>'
    visible = page(host, "Holiday snaps", ["A few pictures of our week by the sea will be here soon."], [], night)
    web.pages[f"http://{host}/"] = visible.replace("</main>", f"{hidden}</main>")
    return host


def _jumble(keywords: str, seed: str) -> str:
    return " ".join(random.Random(seed).choices(keywords.split(), k=120))
