"""1,000 pages, of which a twentieth need scripts: render = "auto" against "always" and "never"."""

import argparse
import random

from harness import REPLAY_SETTINGS, new_project, proxied, query, run, warm_up
from replay import Reply, Web

_HOSTS = 40
_CDN = "http://cdn.example"
_FILL = """setTimeout(async () => {
  const text = await (await fetch(location.pathname + '.txt')).text(), paragraph = document.createElement('p');
  paragraph.textContent = text;
  (document.querySelector('[data-place]') ?? document.body).replaceChildren(paragraph);
}, 1500)"""
_APP = f"<script src={_CDN}/fill.js></script>"
_COUNTER = f"<script src={_CDN}/count.js></script>"
# Shells are spread among plain pages. The other two kinds have text of their own, and fill a host.
_SHELLS = (
    f"<div id=root data-place></div>{_APP}",
    f"<nav><a href=/0>Home</a></nav><div id=app data-place>Loading…</div><footer>Made with care</footer>{_APP}",
    f"<div id=reference data-place></div>{_APP}",
    _APP,
)
_PARTIAL = (
    f"<nav><a href=/0>Home</a></nav><h1>Catalogue</h1><main data-place></main>{_APP}",
    f"<p>{{intro}}</p><div id=answers data-place></div>{_APP}",
)
_PLAIN = ("<p>{text}</p>", f"<p>{{text}}</p>{_COUNTER}", f"<p>{{text}}</p><div id=advert></div>{_COUNTER}")


def generated_web(pages: int, seed: int) -> tuple[Web, list[str], dict[str, str]]:
    """The web, its pages, and the text of each page that needs scripts."""
    draw, web, needed = random.Random(seed), Web(), {}
    words = ["".join(draw.choices("abcdefghiklmnoprstu", k=7)) for _ in range(3000)]
    for name, code in (("fill", _FILL), ("count", "new Image().src = '/hit?' + document.referrer")):
        web[f"{_CDN}/{name}.js"] = Reply(code.encode(), headers={"Content-Type": "text/javascript"})
    templates, per_host = {}, pages // 80
    for template in _PARTIAL:
        host = f"http://site{draw.randrange(1000, 10**6)}.example"
        templates |= {f"{host}/{number}": template for number in range(per_host)}
    plain = [(number % _HOSTS, number // _HOSTS) for number in range(pages - len(templates))]
    shells = set(draw.sample(plain, pages // 20 - len(templates)))
    for host, number in plain:
        url = f"http://site{host}.example/{number}"
        templates[url] = draw.choice(_SHELLS) if (host, number) in shells else _PLAIN[host % len(_PLAIN)]
    for url, template in templates.items():
        text, intro = (" ".join(draw.choices(words, k=count)) for count in (200, 80))
        body = template.replace("{text}", text).replace("{intro}", intro)
        web[url] = Reply(f"<!doctype html><meta charset=utf-8><title>{url}</title><body>{body}".encode())
        if template not in _PLAIN:
            web[f"{url}.txt"], needed[url] = Reply(text.encode()), text
    return web, list(templates), needed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--share", type=float, default=0.2, help='of the pages, for "always"; 1 takes minutes')
    arguments = parser.parse_args()
    warm_up()
    web, urls, needed = generated_web(arguments.pages, arguments.seed)
    some = random.Random(arguments.seed).sample(urls, round(arguments.share * len(urls)))
    seconds = {}
    for mode, seeds in (("never", urls), ("auto", urls), ("always", some)):
        with proxied(web), new_project(seeds, f'{REPLAY_SETTINGS}hops = 0\nrender = "{mode}"\n') as project:
            cost = run(project)
            pages = query(project, "SELECT url, text, rendered FROM pages")
        found = [needed[url] in text for url, text, _ in pages if url in needed]
        seconds[mode] = cost.wall_s
        print(
            f"{mode}: {sum(found)} of {len(found)} have their text; {sum(page[2] for page in pages):,} of "
            f"{len(pages):,} are rendered; {cost.wall_s:.1f} s",
            flush=True,
        )
    all_s = seconds["never"] + (seconds["always"] - seconds["never"]) / arguments.share
    print(f"auto takes {seconds['auto'] / all_s:.2f} of the {all_s:.0f} s that always takes for all pages")


if __name__ == "__main__":
    main()
