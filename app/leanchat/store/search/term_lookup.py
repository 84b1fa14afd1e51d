"""Looks up the terms of a query in a `PassageSource`, at a cost that its size barely changes."""

from collections.abc import Iterable, Sequence

from leanchat.store.search.passage_source import DocumentT, PassageSource, TermMatches
from leanchat.store.search.ranked_query import RankedQuery, SearchTerm
from leanchat.store.search.tokenizer import MAX_QUERY_TERMS, is_unspaced

MAX_MATCHES_PER_TERM = 500
"""A term that is this frequent has little weight, so its older matches are not collected."""
MAX_MATCHES_PER_QUERY = 2400
MIN_TERM_LIMIT = 10
MAX_LOOKUP_COST = 1_000_000
"""Limits the number of terms times the number of passages, down to `MIN_TERM_LIMIT` terms."""
MAX_PHRASE_COST = 200_000_000
"""Limits the number of tokens in a phrase times the number of characters in the source."""
UNSPACED_COST_FACTOR = 4
"""In an unspaced script each character is a token, so the index has more entries to compare."""
MAX_UNVERIFIED_PHRASE_MATCHES = 10


def look_up_terms(
    source: PassageSource[DocumentT], query: RankedQuery
) -> dict[SearchTerm, TermMatches]:
    """Return the matches of the terms that are used. The ranking verifies them in the text."""
    term_limit = max(MIN_TERM_LIMIT, MAX_LOOKUP_COST // max(1, source.passage_count))
    terms = _limit_terms(query.terms, min(MAX_QUERY_TERMS, term_limit))
    limit = min(MAX_MATCHES_PER_TERM, MAX_MATCHES_PER_QUERY // max(1, len(terms)))
    matches = {term: source.match_term(term, limit) for term in terms}
    if query.phrase and query.phrase not in matches:
        matches[query.phrase] = _match_phrase(source, query.phrase, matches.values(), limit)
    return matches | {term: source.match_term(term, limit) for term in query.date_terms}


def _limit_terms(terms: Sequence[SearchTerm], limit: int) -> list[SearchTerm]:
    """Drop optional terms first, and then those in the middle of the query."""
    indexes = sorted(
        range(len(terms)),
        key=lambda index: (terms[index].is_optional, min(index, len(terms) - 1 - index)),
    )
    return [terms[index] for index in indexes[:limit]]


def _match_phrase(
    source: PassageSource[DocumentT],
    phrase: SearchTerm,
    term_matches: Iterable[TermMatches],
    limit: int,
) -> TermMatches:
    """Return the passages that have all terms if they are few, since a phrase lookup is slow."""
    id_sets = [set(matches.passage_ids) for matches in term_matches if not matches.is_truncated]
    ids = set.intersection(*id_sets) if id_sets else set()
    is_selective = id_sets and len(ids) <= MAX_UNVERIFIED_PHRASE_MATCHES
    if is_selective or _estimate_phrase_cost(source, phrase) > MAX_PHRASE_COST:
        return TermMatches(ids, len(ids))
    return source.match_term(phrase, limit)


def _estimate_phrase_cost(source: PassageSource[DocumentT], phrase: SearchTerm) -> float:
    factor = UNSPACED_COST_FACTOR if any(map(is_unspaced, phrase.fts_query)) else 1
    return factor * len(phrase.fts_query.split()) * source.estimate_character_count()
