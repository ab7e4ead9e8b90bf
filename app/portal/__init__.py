"""The portal: pages rendered on the server, kept current by events, with no build step.

A feature is a module, or a package, named in `site.FEATURES`. It has a Blueprint `routes`, and may
have the lists of links that `navigation.py` names. Its templates are in `templates/` and its
scripts and styles in `static/`. `groups.py` is a small example. `app/web/access.py` guards every
route, WebSockets too, and ends a session's sockets when it signs out.

Views    `await pages.run(Command(...))` for data, then `await pages.page("x.html", ...)` for a
         template that extends `layout.html`, or `await pages.group_page("x.html", group, ...)` for
         one that extends `group.html`. `pages.fragment` renders one without a layout.
Blocks   `title`, `head`, `heading`, `actions`, `content`, and `main_class`: with `fill`, the page
         does not scroll and `content` is a flex column that has all the height that is left.
Parts    `{% import "ui.html" as ui %}` has the components, `static/portal.css` the classes and
         `filters.py` the filters. `asset("x.js")` is the URL of a static file. The policy allows no
         inline script, and no `style` attribute. A browser's paths lie below a secret root, so
         take them from `url_for`, or put `request.root_path` or `live.js`'s `root` in front.
Live     `<div id="x" {{ ui.live("AgentChanged TaskEnded", group.id) }}>` is fetched again, from the
         page's URL or from `src`, after such an event, a form's success or a reconnection, and
         patched in place. Give the items of a list ids. Typing, focus and what is open are kept,
         and whatever has `data-keep` is left alone.
Forms    `{% call ui.form("StopAgent", agent=agent.id) %}…{% endcall %}` runs a command of
         `app/operations.py` and shows a refusal in place. `actions.py` says how fields are read.
         What the route answers, if anything, is shown in the form.
Scripts  `document` gets `crewline:event` for each event, with `{id, kind, group}` (the kind `*`
         means that any may have been missed). A region gets `crewline:updated` and a form
         `crewline:done`, and both bubble. `portal.js` exports `recall`, `remember` and `toast`.
Slots    `templates/slots/new_group.html` and `group_actions.html` join the pages' buttons.
"""
