"""Recovers what a server left unparsed in a reply: reasoning tags, calls and arguments.

Any wire format can serve a model whose chat template the server does not fully parse, so this
package works on stream events, after the format's decoder.
"""
