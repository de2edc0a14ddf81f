// Between Ace and its parts: its styles come as files, since the page allows none inline.
window.ace.config.set("useStrictCSP", true);
