"""Word lists for the spam signals. No host is flagged for its words alone."""

_FUNCTION_WORDS = {
    "en": "the and for that with this from are was were has have had not but you your our their his her its they them "
    "she who which what when where how will would can could been into about than then there these those also all any "
    "a an of to in is it on at by as or be we he i if so no do my",
    "de": "der die das und ist von mit den dem des ein eine einer nicht sie auf für sich auch werden oder bei zu im",
    "fr": "les une est pour que qui dans sur pas par avec vous nous sont aux le la de du et en un au",
    "es": "los las del por con una para como más sus el y se es",
    "it": "che per della non sono gli alla nel di il e",
    "pt": "uma não dos são mais com da em os o",
    "nl": "het een van voor met zijn niet dat ook op te",
    "pl": "nie się jest jak na w z",
    "ru": "что это как для или его при все и в не на с по",
}
FUNCTION_WORDS = sorted({word for words in _FUNCTION_WORDS.values() for word in words.split()})
"""Sentences need them, and lists of keywords leave them out.

The rules' limits are set for this short list. With a list of some 600 words, they flag 30 of the benchmark's spam hosts
instead of 35.
"""

_TRADES = {
    "pills": "viagra cialis levitra kamagra sildenafil tadalafil phentermine tramadol xanax valium ambien modafinil "
    "pills pharmacy meds prescription steroids enlargement",
    "gambling": "casino casinos poker roulette blackjack slots slot jackpot betting gambling bingo sportsbook baccarat "
    "togel gacor judi bahis казино",
    "loans": "loan loans payday mortgage mortgages refinance refinancing debt consolidation credit lenders kredit",
    "insurance": "insurance annuity annuities",
    "sex": "porn porno xxx sex sexy nude milf hentai escort escorts camgirls dating singles personals hookup",
    "fakes": "replica replicas rolex knockoff warez keygen serials ringtones",
    "riches": "forex bitcoin crypto airdrop lottery sweepstakes mlm cash",
    "slimming": "diet diets keto slimming",
    "travel": "flights airfare airline airlines cruise cruises hotels timeshare vacations",
    "lawsuits": "lawyer lawyers attorney attorneys mesothelioma",
    "promotion": "backlinks seo hosting followers",
    "bargains": "cheap cheapest discount discounts buy bonus coupon coupons",
}
TRADES = [words.split() for words in _TRADES.values()]
"""What spam sells, by category. Honest sites sell these things too, though seldom several at once."""
