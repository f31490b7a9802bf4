"""tf.strings and whole files."""

import os

import numpy as np
import tensorflow as tf

REFERENCE = "tf1"
S = tf.strings
TEXTS = [b"a b  c", b"", b" lead, trail ", "h\u00e9llo w\u00f6rld".encode(), b"zero\0", b"a,b;;c"]


def outcome(build):
    try:
        return tf.Session().run(build())
    except (tf.errors.OpError, ValueError, TypeError) as error:
        return type(error).__name__


def each(*builders):
    return [outcome(build) for build in builders]


def case_split():
    old = [tf.string_split(TEXTS, sep, skip) for sep in (None, "", ",;") for skip in (True, False)]
    new = [S.split(TEXTS, sep, most) for sep in (None, ";;", " ") for most in (-1, 0, 1)]
    parts = [tuple(x) for x in tf.Session().run(old + new)]
    return parts, old[0].values.op.name, old[0].indices.shape.as_list(), outcome(lambda: tf.string_split("a"))


def case_join():
    x = tf.constant([["a", "b", "c"], ["d", "", "f"]])
    axes = (None, 0, -1, [0, 1], [1, 0], [])
    joined = [tf.reduce_join(x, axis, keep, "-") for axis in axes for keep in (False, True)]
    return (
        tf.Session().run(joined),
        [y.shape.as_list() for y in joined],
        each(
            lambda: tf.string_join([x, "!", x], "\u00e9"),
            lambda: tf.string_join([x, ["a"]]),
            lambda: tf.reduce_join(x, [0, 0]),
            lambda: tf.reduce_join(x, 2),
            lambda: tf.reduce_join(tf.zeros([2, 0], tf.string), 1),
            lambda: S.unsorted_segment_join(x, [2, 2], 3, ":"),
            lambda: S.unsorted_segment_join(x, [2, 3], 3),
        ),
    )


def case_substrings_lengths_and_case():
    word = "H\u00e9llo"
    spans = [(0, 2), (1, 2), (-2, 9), (2, -1), (5, 1), (6, 1), (7, 1), (-6, 2), (-7, 1), ([0, 1], [1, 2])]
    cuts = [outcome(lambda: S.substr([word], *s, unit=u)) for s in spans for u in ("BYTE", "UTF8_CHAR")]
    return cuts, each(
        lambda: [S.length(TEXTS), S.length(TEXTS, unit="UTF8_CHAR"), S.strip(TEXTS + [b"\t\nx\r\x0b"])],
        lambda: [S.upper(word), S.upper(word, "utf-8"), S.lower("\u00c9A"), S.lower("\u00c9A", "utf-8")],
        lambda: S.lower(word, "latin-1"),
    )


def case_regular_expressions():
    rules = [(r"\s+", "_"), (r"(\w)(\w)", r"\2\1\\"), ("", "."), ("b*", "-"), (r"\pL+", r"<\0>"), ("^.", "")]
    rules += [("[[:punct:]]", " "), ("(a)|b", r"[\1]"), ("a", r"\3"), ("(", ""), ("(?=a)", "")]
    return (
        [outcome(lambda: tf.regex_replace(TEXTS, *rule)) for rule in rules],
        outcome(lambda: tf.regex_replace(TEXTS, tf.constant(" "), "", replace_global=False)),
        each(
            lambda: S.regex_full_match(TEXTS, "a.*c"), lambda: S.regex_full_match(TEXTS, tf.constant(".{11}"))
        ),
    )


def case_numbers_to_strings():
    floats = tf.constant([0.5, -1234.5678, 1e-7, np.inf])
    options = [{}, {"precision": 2}, {"scientific": True}, {"shortest": True}, {"width": 14}]
    options += [{"width": 6, "fill": "0"}, {"fill": "ab"}, {"scientific": True, "shortest": True}]
    values = [floats[:3], [3, -40], [True, False], tf.constant([1 - 2j])]
    formatted = S.format("{} and {}", (tf.range(10), tf.constant([["a"]])))
    results = [outcome(lambda: tf.as_string(x, **o)) for x in values for o in options]
    return results, tf.Session().run([tf.as_string(floats), formatted, S.format("<{}>", floats)])


def case_strings_to_numbers():
    texts = [
        "1",
        " -7 ",
        "+3",
        "1.5",
        ".5e1",
        "5.",
        "",
        "1_0",
        "0x1F",
        "inf",
        "-INF",
        "infinity",
        "NaN",
        "1e99",
    ]
    texts += ["2147483648", "007", "1 2", "3\r\n", "0." + "1" * 40, "1,5"]
    return {
        t: [outcome(lambda: tf.string_to_number(t, d)) for d in (tf.float32, tf.int32, tf.int64)]
        for t in texts
    }


def case_hashes():
    texts = [bytes(range(200, 200 - n, -1)) for n in (0, 1, 3, 7, 8, 9, 16, 17, 33, 65, 150)]
    many = 2**63 - 1
    return each(
        lambda: tf.string_to_hash_bucket(texts, many),
        lambda: tf.string_to_hash_bucket_fast(texts, many),
        lambda: tf.string_to_hash_bucket_strong(texts, many, [98765, 132]),
        lambda: tf.string_to_hash_bucket_strong(texts, 10, [1]),
        lambda: tf.string_to_hash_bucket_fast(texts, 0),
    )


def case_base64():
    data = [b"", b"\xfb", b"\xff\xfe", b"abc\0"]
    texts = ["-w", "-w==", "__4=", "+w==", "a", "-w=", "ab c"]
    encoded = tf.Session().run([tf.encode_base64(data), tf.encode_base64(data, True)])
    return encoded, [outcome(lambda: tf.decode_base64(text)) for text in texts]


def case_unicode():
    bad = b"a\xff\xe2\x82b\x01\xf0\x9f\x98\x8a"
    return [
        each(
            lambda: S.unicode_decode(bad, "UTF-8", errors, 63),
            lambda: S.unicode_transcode([bad], "UTF-8", "UTF-16-BE", errors, replace_control_characters=True),
            lambda: S.unicode_split(bad, "UTF-8", errors),
        )
        for errors in ("replace", "ignore", "strict")
    ], each(
        lambda: [
            S.unicode_encode([[72, 233], [0xD800, 128522]], "UTF-8"),
            S.unicode_encode([72], "UTF-32-BE"),
        ],
        lambda: S.unicode_transcode([b"\xff\xfea\0", b"\xfe\xff\0a", b"\0a"], "UTF-16", "UTF-8"),
        lambda: S.unicode_transcode(b"\xe9", "ISO-8859-1", "UTF-8"),
        lambda: S.unicode_transcode(b"a", "no such", "UTF-8"),
        lambda: S.bytes_split("h\u00e9"),
    )


def case_files():
    tf.Session().run(
        [tf.write_file(name, b"data\0") for name in ("d/e/b.txt", "d/e/a.txt", "d/e/.c.txt", "top")]
    )
    return sorted(os.listdir("d/e")), each(
        lambda: tf.read_file("d/e/a.txt"),
        lambda: tf.read_file("absent"),
        lambda: tf.read_file("d"),
        lambda: tf.read_file(["top"]),
        lambda: tf.write_file("d", "x"),
        lambda: tf.matching_files("d/*/*.txt"),
        lambda: tf.matching_files(["d/e/[^a].txt", "d/e/a*"]),
        lambda: tf.matching_files("t?p"),
        lambda: tf.matching_files("d/none*"),
    )
