"""The store's schema. A released step never changes: a change is a new step at the end."""

APPLICATION_ID = 0x4C575331  # "LWS1": tells our files from any other SQLite database.

MIGRATIONS: tuple[str, ...] = (
    """
    create table pages (
        id integer primary key autoincrement,
        url text not null,
        mode text not null,
        host text not null,
        final_url text not null,
        title text not null,
        published text,
        via text not null,
        extractor text,
        etag text,
        last_modified text,
        fetched_at real not null,
        expires_at real not null,
        footprint integer not null,
        notes text not null,
        outline text not null,
        anchors text not null,
        content text not null,
        unique (url, mode)
    ) strict;
    create index pages_by_age on pages (fetched_at, footprint, mode);

    create table sources (
        id integer primary key autoincrement,
        location text not null unique,
        crawl integer not null,
        max_pages integer,
        completed_at real
    ) strict;
    create table source_pages (
        source integer not null references sources on delete cascade,
        page integer not null references pages,
        fingerprint text not null,
        links text not null,
        checked_at real not null,
        primary key (source, page)
    ) strict;
    create index source_pages_by_page on source_pages (page);

    create table unindexed_pages (
        page integer primary key references pages on delete cascade
    ) strict;
    create table sections (
        id integer primary key autoincrement,
        page integer not null references pages on delete cascade,
        start integer not null,
        stop integer not null,
        heading text not null
    ) strict;
    create index sections_by_page on sections (page);
    create virtual table section_terms using fts5 (
        heading, body, content = '', contentless_delete = 1, tokenize = 'ascii'
    );
    create trigger forget_terms after delete on sections begin
        delete from section_terms where rowid = old.id;
    end;

    create table embedders (id integer primary key, name text not null unique) strict;
    create table vectors (
        section integer not null references sections on delete cascade,
        embedder integer not null references embedders,
        signs blob not null,
        vector blob not null,
        unique (section, embedder)
    ) strict;
    create index vectors_by_signs on vectors (embedder, section, signs);

    create table queries (
        id integer primary key autoincrement,
        scope text not null,
        key text not null,
        query text not null,
        stored_at real not null,
        expires_at real not null,
        embedder text,
        vector blob,
        answer text not null,
        unique (scope, key)
    ) strict;

    create table rests (
        provider text primary key,
        until real not null,
        strikes integer not null,
        reason text not null
    ) strict;

    create table chores (name text primary key, done_at real not null) strict;
    """,
    # Pages are keyed by `Address`, know whether the library owns them and whether they are
    # complete, and keep their links, their image and, while pages are unread, their file.
    # Sources gain names, symbols and the state of an unfinished addition.
    """
    create table originals (
        digest text primary key,
        media_type text not null,
        charset text,
        body blob not null
    ) strict;

    create table new_pages (
        id integer primary key autoincrement,
        url text not null,
        mode text not null,
        in_library integer not null,
        first_page integer not null default 1,
        last_page integer,
        page_count integer,
        complete integer not null,
        original text references originals,
        host text not null,
        final_url text not null,
        title text not null,
        published text,
        via text not null,
        extractor text,
        etag text,
        last_modified text,
        fetched_at real not null,
        expires_at real not null,
        shown_at real not null default 0,
        footprint integer not null,
        notes text not null,
        outline text not null,
        anchors text not null,
        content text not null,
        anchor_ends text not null default '{}',
        links text,
        image_type text,
        image blob,
        unique (url, mode, in_library, first_page)
    ) strict;

    -- Spellings of one address become one page, the newest, which all of their sources hold.
    create temporary table rekeyed (id integer primary key, url text, kept integer);
    insert into rekeyed
        select id, address_key(url),
            first_value(id) over (partition by address_key(url), mode order by fetched_at desc)
        from pages;
    update or replace source_pages set page = (select kept from rekeyed where id = page);
    delete from sections where page in (select id from rekeyed where id != kept);
    delete from vectors where section not in (select id from sections);
    delete from unindexed_pages where page in (select id from rekeyed where id != kept);

    insert into new_pages (
        id, url, mode, in_library, complete, host, final_url, title, published, via, extractor,
        etag, last_modified, fetched_at, expires_at, footprint, notes, outline, anchors, content,
        links
    ) select
        id, rekeyed.url, iif(mode = 'library', 'auto', mode), mode = 'library',
        notes not like '%pages could be read in time%' and notes not like '%only its beginning%',
        host, final_url, title, published, via, extractor, etag, last_modified,
        fetched_at, expires_at, footprint, notes, outline, anchors, content,
        iif(extractor in ('blocks', 'readability', 'whole'), 'null', null)
    from pages join rekeyed using (id) where id = kept;
    drop table rekeyed;
    drop table pages;
    alter table new_pages rename to pages;

    -- What was cut off is read again at the next chance.
    update pages set etag = null, last_modified = null, expires_at = 0 where not complete;
    update source_pages set fingerprint = '', checked_at = 0
        where page in (select id from pages where not complete);

    create index pages_by_age on pages (fetched_at, footprint, in_library);
    create index pages_by_original on pages (original) where original not null;
    create trigger forget_original after delete on pages when old.original not null begin
        delete from originals where digest = old.original
            and not exists (select 1 from pages where original = old.original);
    end;
    create trigger replace_original after update of original on pages when old.original not null
    begin
        delete from originals where digest = old.original
            and not exists (select 1 from pages where original = old.original);
    end;

    alter table sources add column name text;
    alter table sources add column excluded text not null default '[]';
    alter table sources add column about text not null default '{}';
    create table additions (
        source integer primary key references sources on delete cascade,
        resumes integer not null,
        process text,
        progress text not null,
        remark text not null
    ) strict;
    create table symbols (
        name text not null collate nocase,
        source integer not null references sources on delete cascade,
        url text not null
    ) strict;
    create index symbols_by_name on symbols (name);
    create index symbols_by_source on symbols (source);
    """,
    # Sections are placed by bytes and know their length in terms. The full-text index and the
    # vectors' signs gain packed forms, which `arrays.py` describes.
    """
    create index pages_by_host on pages (in_library, host);

    create temporary table moved (id integer primary key, start integer, stop integer);
    insert into moved select value ->> 0, value ->> 1, value ->> 2
        from pages cross join json_each(spans_in_bytes(content, (
            select json_group_array(json_array(id, start, stop)) from sections where page = pages.id
        )))
        where length(content) != octet_length(content);
    update sections set (start, stop) = (select start, stop from moved where id = sections.id)
        where id in (select id from moved);
    drop table moved;
    alter table sections rename column start to start_byte;
    alter table sections rename column stop to stop_byte;
    alter table sections add column length integer not null default 0;
    update sections set length = sum_of_varints(sz)
        from section_terms_docsize as sizes where sizes.id = sections.id;

    create table segments (
        first integer primary key,
        last integer not null unique,
        sections integer not null,
        pages blob not null,
        lengths blob not null
    ) strict;
    create table segment_terms (
        segment integer not null,
        term blob not null,
        occurrences blob not null,
        unique (segment, term)
    ) strict;
    create table removed_sections (id integer primary key) strict;
    create trigger note_removal after delete on sections
    when old.id <= (select max(last) from segments) begin
        insert into removed_sections values (old.id);
    end;
    create view new_sections as
        select * from sections where id > (select coalesce(max(last), 0) from segments);
    create virtual table new_occurrences using fts5vocab (section_terms, instance);

    create table sign_blocks (
        id integer primary key autoincrement,
        embedder integer not null references embedders on delete cascade,
        block integer not null,
        sections blob not null,
        signs blob not null,
        unique (embedder, block)
    ) strict;
    create table changed_blocks (
        embedder integer not null,
        block integer not null,
        primary key (embedder, block)
    ) strict, without rowid;
    insert into changed_blocks select distinct embedder, section / 2048 from vectors;
    create trigger note_new_vector after insert on vectors begin
        insert into changed_blocks values (new.embedder, new.section / 2048) on conflict do nothing;
    end;
    create trigger note_lost_vector after delete on vectors begin
        insert into changed_blocks values (old.embedder, old.section / 2048) on conflict do nothing;
    end;
    """,
    # A source knows how much of each page's text the `library` tool added, which is limited.
    """
    alter table source_pages add column tool_bytes integer not null default 0;
    create index source_pages_by_tool_bytes on source_pages (tool_bytes) where tool_bytes > 0;
    """,
    # Words are stemmed by their own language. The sections so far keep their old terms, and are
    # searched by them, until `Sections.renew` has come to them.
    """
    create table outdated_sections (last integer not null) strict;
    insert into outdated_sections select id from sections order by id desc limit 1;
    create table index_languages (code text primary key) strict, without rowid;

    create trigger note_moved_vector after update of section on vectors begin
        insert into changed_blocks
            values (old.embedder, old.section / 2048), (new.embedder, new.section / 2048)
            on conflict do nothing;
    end;
    drop trigger forget_terms;
    create trigger forget_terms after delete on sections
    when old.id > (select coalesce(max(last), 0) from segments) begin
        delete from section_terms where rowid = old.id;
    end;
    """,
    # Pages keep what they declare of themselves, and what it took to read them (`privacy.py`).
    # Passwords leave the store: a library source's goes to the logins, and cached pages go.
    """
    alter table pages add column metadata text not null default '{}';
    alter table pages add column needs text;

    -- To write a large file anew takes long, so that is done only if it holds a password.
    insert or replace into chores select 'erase', 0 from pragma_page_count where page_count < 50000
        or exists (select 1 from pages where url like 'http%@%' and url != without_userinfo(url))
        or exists (select 1 from sources where location != without_userinfo(location))
        or exists (select 1 from queries where query like '%://%:%@%');

    create temporary table rekeyed (id integer primary key, url text, kept integer);
    insert into rekeyed
        select id, without_userinfo(url), first_value(id) over (
            partition by without_userinfo(url), mode, first_page
            order by url = without_userinfo(url), fetched_at desc
        )
        from pages where in_library and without_userinfo(url) in (
            select without_userinfo(url) from pages
            where in_library and url like 'http%@%' and url != without_userinfo(url)
        );
    insert into rekeyed select id, null, null from pages
        where not in_library and url like 'http%@%' and url != without_userinfo(url);
    update or replace source_pages set page = (select kept from rekeyed where id = page)
        where page in (select id from rekeyed);
    delete from vectors where section in (
        select id from sections where page in (select id from rekeyed where id is not kept)
    );
    delete from sections where page in (select id from rekeyed where id is not kept);
    delete from unindexed_pages where page in (select id from rekeyed where id is not kept);
    delete from pages where id in (select id from rekeyed where id is not kept);
    update pages set url = without_userinfo(url), final_url = without_userinfo(final_url)
        where id in (select id from rekeyed);

    -- Sources that differ only in their credentials become one, the last that had any.
    delete from rekeyed;
    insert into rekeyed
        select id, without_userinfo(location), first_value(id) over (
            partition by without_userinfo(location)
            order by location = without_userinfo(location), id desc
        )
        from sources;
    update or replace source_pages set source = (select kept from rekeyed where id = source)
        where source in (select id from rekeyed where id != kept);
    delete from symbols where source in (select id from rekeyed where id != kept);
    delete from additions where source in (select id from rekeyed where id != kept);
    delete from sources where id in (select id from rekeyed where id != kept);
    update sources set location = move_to_logins(location)
        where location != without_userinfo(location);
    drop table rekeyed;
    update source_pages set links = without_userinfo(links) where links like '%://%@%';
    update symbols set url = without_userinfo(url) where url like '%://%@%';
    update additions set remark = without_userinfo(remark) where remark like '%://%@%';
    delete from queries where query like '%://%:%@%' or answer != without_userinfo(answer);

    -- What was cached without a look at its headers, or for a sign-in form, is soon read anew.
    update pages set needs = page_needs(url, final_url), etag = null, last_modified = null,
        expires_at = min(expires_at, fetched_at + 3600) where not in_library;
    create index pages_by_needs on pages (needs) where needs not null;
    """,
    # A source names the plugin that reads it, and a reading says in a column that it failed.
    """
    alter table sources add column kind text not null default '';
    alter table sources add column ignores integer not null default 1;
    update sources set kind = case
        when location glob 'http://*' or location glob 'https://*' then 'site'
        when about ->> 'archive' not null or location glob 'kiwix:*' then 'archive'
        when location glob '[a-z][a-z0-9_]*:*' then 'documentation'
        else 'folder'
    end, ignores = coalesce(about ->> 'ignores', 1), about = json_remove(about, '$.ignores');
    alter table additions add column failed integer not null default 0;
    update additions set failed = true, remark = substr(remark, 9) where remark glob 'failed: *';
    """,
    # Servers share each engine's pace, and know whether its last page had to be read by structure.
    """
    create table engines (
        provider text primary key,
        due real not null default 0,
        turns text not null default '[]',
        by_structure integer not null default 0
    ) strict;
    """,
    # Sources keep what tells whether they have changed, and say so if they are partial. A symbol
    # may belong to one page. A file that declares no date has that of its last change.
    """
    create table snapshots (
        source integer primary key references sources on delete cascade,
        snapshot blob not null
    ) strict;
    alter table symbols add column page integer references pages on delete cascade;
    drop index symbols_by_source;
    create index symbols_by_source on symbols (source, page);
    create index symbols_by_page on symbols (page) where page not null;

    update sources set about = json_set(
        about, '$.limitation', 'partial: more pages are not read yet; adding it again goes on'
    ) where id in (select source from additions where remark like '%more pages are known%');
    update pages set published = (
        select date(
            substr(fingerprint, instr(fingerprint, ':') + 1) / 1e9, 'unixepoch', 'localtime'
        )
        from source_pages where page = id and fingerprint glob '[0-9]*:[0-9]*'
    ) where in_library and published is null and url glob 'file:*';
    """,
    # A rendered page names its controls. One that was read before it had settled is read anew.
    """
    alter table pages add column controls text;
    update pages set expires_at = 0 where via = 'browser' and not in_library;
    """,
    # The text beside a page's main content, which a question searches too.
    """
    alter table pages add column left_out text not null default '';
    """,
)
