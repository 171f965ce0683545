"""Sends a page's form as a browser would, so that tests also cover what the page puts into it."""

from html.parser import HTMLParser


class Forms(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms, self.open = [{}], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given, values = dict(attributes), self.forms[-1]
        name = given.get("name")
        if tag == "form":
            self.forms.append({})
        elif tag == "input" and name and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
            values.setdefault(name, []).append(given.get("value", "on" if "checked" in given else ""))
        elif tag in ("select", "textarea"):
            values.setdefault(name, []).append("")
            self.open = name
        elif tag == "option" and "selected" in given:
            values[self.open][-1] = given["value"]

    def handle_data(self, text):
        if self.lasttag == "textarea" and self.open:
            self.forms[-1][self.open][-1] += text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def form_in(response, with_field="revision"):
    return next(form for form in Forms(response.text).forms if with_field in form)


def submit(client, url, **changes):
    return client.post(url, form_in(client.get(url)) | changes)
