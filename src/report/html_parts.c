/* Escapes text and writes the small parts of the HTML page. Runs in the cordon process. */
#include "report/html_parts.h"

#include <string.h>

#include "base/text.h"

const char *html_escape(const char *text)
{
	static const char special[] = "&<>\"";
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;" };
	struct buf out = { 0 };

	for (text = text_escape_lines(text ? text : ""); *text;) {
		const size_t plain = strcspn(text, special);

		buf_add(&out, text, plain);
		text += plain;
		if (*text)
			buf_puts(&out, entities[strchr(special, *text++) - special]);
	}
	return buf_text(&out);
}

const char *html_anchor(const char *machine, const char *id)
{
	return html_escape(mem_printf("%s:%s", machine, id));
}

const char *html_cite(struct html_machine *page, const char *id, const char *label)
{
	if (!text_is_name(id))
		return html_escape(label);
	strv_push_once(&page->cited, id);
	return mem_printf("<a href=\"#%s\">%s</a>", html_anchor(page->matrix->machine.name, id),
			  html_escape(label));
}

void html_facts(struct buf *out, const char *class, const struct facts facts)
{
	buf_printf(out, "<dl class=\"%s\">", class);
	list_foreach(fact, &facts) {
		if (fact == facts.at || !text_equal(fact[-1].label, fact->label))
			buf_printf(out, "<dt>%s</dt>", html_escape(fact->label));
		buf_printf(out, "<dd>%s</dd>\n", html_escape(fact->text));
	}
	buf_puts(out, "</dl>\n");
}
