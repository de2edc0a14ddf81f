"""All that passes between the engine and a robot. docs/protocol.md describes it apart from any language."""
