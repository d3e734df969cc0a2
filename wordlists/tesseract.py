"""Reads the word list out of one of Tesseract's language models.

A `.traineddata` file is a table of offsets followed by its parts. The list is stored as a directed acyclic
word graph (DAWG) whose edges are labelled with the numbers of a character set. It has no frequencies.
"""

from __future__ import annotations

import struct
from functools import cache

import numpy as np
import polars as pl

from wordlists.counts import Counts
from wordlists.packages import unpacked

_WORD_GRAPH, _CHARACTER_SET = 19, 21  # the numbers of the two parts that the LSTM engine uses
_LAST_EDGE, _WORD_END, _FLAG_BITS = 1, 4, 3
_GRAPH_HEADER = struct.Struct("<hii")  # a magic number, the number of characters, the number of edges


@cache
def case_forms(name: str) -> Counts:
    """Return the lower-cased words of a language such as `hrv`, each with its number of case forms, 1 to 3.

    A list holds every form that was common enough in a web crawl, so `word`, `Word` and `WORD` together mark
    a more frequent word than `word` alone does.
    """
    forms = _listed_words(name).str.to_lowercase().to_frame("word").group_by("word").len().sort("word")
    return Counts(forms["word"], forms["len"].clip(upper_bound=3).to_numpy().astype(float), 0)


def _listed_words(name: str) -> pl.Series:
    """Return the words of the model's word graph, in their original case."""
    (path,) = unpacked(f"tesseract-ocr-{name}").rglob("*.traineddata")
    model = path.read_bytes()
    offsets = np.frombuffer(model, "<i8", count=struct.unpack_from("<i", model)[0], offset=4)
    count, _, lines = model[offsets[_CHARACTER_SET] :].partition(b"\n")
    characters = [line.split()[0].decode() for line in lines.split(b"\n", int(count))[:-1]]
    return spell_graph(model[offsets[_WORD_GRAPH] :], pl.Series(characters))


def spell_graph(graph: bytes, characters: pl.Series) -> pl.Series:
    """Spell every word of the graph, by a breadth-first walk that adds one letter to all prefixes at once.

    An edge packs a character, three flags and the node that it leads to. A node is the index of its first
    edge, and its edges run up to the next one that is flagged as the last. No edge leads back to node 0.
    """
    _, size, count = _GRAPH_HEADER.unpack_from(graph)
    edges = np.frombuffer(graph, "<i8", count, _GRAPH_HEADER.size)
    bits = size.bit_length()
    labels, flags, targets = edges & ((1 << bits) - 1), edges >> bits, edges >> (bits + _FLAG_BITS)
    last_edges = np.flatnonzero(flags & _LAST_EDGE)

    words, prefixes, nodes = [], pl.Series([""]), np.zeros(1, np.int64)
    while len(nodes):
        edge_counts = last_edges[np.searchsorted(last_edges, nodes)] - nodes + 1
        # Follow every edge out of every prefix's node. `origins` says from which prefix each edge starts.
        origins = np.repeat(np.arange(len(nodes)), edge_counts)
        taken = nodes[origins] + np.arange(len(origins)) - (edge_counts.cumsum() - edge_counts)[origins]
        prefixes = prefixes.gather(origins) + characters.gather(labels[taken])
        words.append(prefixes.filter(flags[taken] & _WORD_END > 0))
        goes_on = targets[taken] > 0
        prefixes, nodes = prefixes.filter(goes_on), targets[taken][goes_on]
    return pl.concat(words)
