"""Selects the few comments to segment and classify: those that pass the prefilter or have a tag."""

from collections.abc import Callable, Collection, Iterator, Sequence

from satdlint.detection.classifiers.base import Prefilter
from satdlint.detection.segments import FULL_SPAN, Spans, is_licence_header
from satdlint.detection.tags import TAG_PREFIXES, TagFinder
from satdlint.syntax.base import Comment, LanguageSpec

_COMMENT_CACHE_SIZE = 100_000
_NO_SPANS: Spans = ()
_TAGS_ONLY: Spans = ((0, 0),)
"""Non-empty, so the comment is a candidate, but it overlaps no segment."""


class CandidateFilter:
    """Caches its results, because an editor submits the same comments after every keystroke."""

    def __init__(self, prefilter: Prefilter, tag_finder: TagFinder) -> None:
        self._prefilter = prefilter
        self._tag_finder = tag_finder
        self._cache: dict[int, Spans] = {}
        """The key is `hash((text, language))`, so that no comment text is retained."""
        self.enable_batch_mode = prefilter.enable_batch_mode

    def select_candidates(self, comments: Sequence[Comment]) -> Iterator[tuple[Comment, Spans]]:
        """Yield the candidates among one file's `comments`, each with the spans to classify.

        After `reject_comment`, later copies of that comment are skipped.
        """
        cache = self._cache
        if len(cache) > _COMMENT_CACHE_SIZE:
            cache.clear()
        if texts := {c.text: None for c in comments if hash((c.text, c.language)) not in cache}:
            language = comments[0].language
            candidates = self.find_candidate_spans(texts, language)
            cache.update((hash((text, language)), candidates.get(text, ())) for text in texts)
        for comment in comments:
            if spans := cache[hash((comment.text, comment.language))]:
                yield comment, spans

    def select_candidate_texts(
        self,
        files: Collection[Sequence[str]],
        language: LanguageSpec,
        is_also_selected: Callable[[str], bool],
    ) -> set[str]:
        """Return the candidates among the comment texts of many `files`, in one prefilter call.

        The texts that `is_also_selected` accepts are returned too, but are not classified.
        """
        texts = dict.fromkeys(*comments for comments in files)
        # Most files start with a licence header, which is long and would pass the prefilter.
        for header in {comments[0] for comments in files if comments}:
            if is_licence_header(header) and not self._tag_finder.may_have_tag(header):
                del texts[header]
        candidates = dict.fromkeys(filter(is_also_selected, texts), _NO_SPANS)
        candidates |= self.find_candidate_spans(texts, language)
        self._cache.update((hash((text, language)), spans) for text, spans in candidates.items())
        return set(candidates)

    def reject_comment(self, comment: Comment) -> None:
        """Record that `comment` was classified and contains no debt."""
        self._cache[hash((comment.text, comment.language))] = ()

    def find_candidate_spans(
        self, texts: Collection[str], language: LanguageSpec
    ) -> dict[str, Spans]:
        """Map each candidate among the comment `texts` to the spans to classify, uncached."""
        prefiltered = self._prefilter.find_candidate_spans(texts, language, TAG_PREFIXES)
        candidates = {
            text: spans
            for text, spans in prefiltered.items()
            if spans and not is_licence_header(text)
        }
        for text in texts if self._tag_finder.has_custom_tags else prefiltered:
            if self._tag_finder.may_have_tag(text):
                is_documentation = language.is_documentation(text)
                candidates[text] = (
                    candidates.get(text, _TAGS_ONLY) if is_documentation else FULL_SPAN
                )
        return candidates
