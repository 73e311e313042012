-- A store at schema version 11. This file never changes.
pragma application_id = 1280791345;
pragma user_version = 11;

CREATE TABLE sources (
    id integer primary key autoincrement,
    location text not null unique,
    crawl integer not null,
    max_pages integer,
    completed_at real
, name text, excluded text not null default '[]', about text not null default '{}', kind text not null default '', ignores integer not null default 1) strict;
CREATE TABLE source_pages (
    source integer not null references sources on delete cascade,
    page integer not null references pages,
    fingerprint text not null,
    links text not null,
    checked_at real not null, tool_bytes integer not null default 0,
    primary key (source, page)
) strict;
CREATE TABLE unindexed_pages (
    page integer primary key references pages on delete cascade
) strict;
CREATE TABLE sections (
    id integer primary key autoincrement,
    page integer not null references pages on delete cascade,
    start_byte integer not null,
    stop_byte integer not null,
    heading text not null
, length integer not null default 0) strict;
CREATE TABLE embedders (id integer primary key, name text not null unique) strict;
CREATE TABLE vectors (
    section integer not null references sections on delete cascade,
    embedder integer not null references embedders,
    signs blob not null,
    vector blob not null,
    unique (section, embedder)
) strict;
CREATE TABLE queries (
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
CREATE TABLE rests (
    provider text primary key,
    until real not null,
    strikes integer not null,
    reason text not null
) strict;
CREATE TABLE chores (name text primary key, done_at real not null) strict;
CREATE TABLE originals (
        digest text primary key,
        media_type text not null,
        charset text,
        body blob not null
    ) strict;
CREATE TABLE "pages" (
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
        image blob, metadata text not null default '{}', needs text, controls text, left_out text not null default '',
        unique (url, mode, in_library, first_page)
    ) strict;
CREATE TABLE additions (
        source integer primary key references sources on delete cascade,
        resumes integer not null,
        process text,
        progress text not null,
        remark text not null
    , failed integer not null default 0) strict;
CREATE TABLE symbols (
        name text not null collate nocase,
        source integer not null references sources on delete cascade,
        url text not null
    , page integer references pages on delete cascade) strict;
CREATE TABLE segments (
        first integer primary key,
        last integer not null unique,
        sections integer not null,
        pages blob not null,
        lengths blob not null
    ) strict;
CREATE TABLE segment_terms (
        segment integer not null,
        term blob not null,
        occurrences blob not null,
        unique (segment, term)
    ) strict;
CREATE TABLE removed_sections (id integer primary key) strict;
CREATE TABLE sign_blocks (
        id integer primary key autoincrement,
        embedder integer not null references embedders on delete cascade,
        block integer not null,
        sections blob not null,
        signs blob not null,
        unique (embedder, block)
    ) strict;
CREATE TABLE changed_blocks (
        embedder integer not null,
        block integer not null,
        primary key (embedder, block)
    ) strict, without rowid;
CREATE TABLE outdated_sections (last integer not null) strict;
CREATE TABLE index_languages (code text primary key) strict, without rowid;
CREATE TABLE engines (
        provider text primary key,
        due real not null default 0,
        turns text not null default '[]',
        by_structure integer not null default 0
    ) strict;
CREATE TABLE snapshots (
        source integer primary key references sources on delete cascade,
        snapshot blob not null
    ) strict;
CREATE INDEX source_pages_by_page on source_pages (page);
CREATE INDEX sections_by_page on sections (page);
CREATE INDEX vectors_by_signs on vectors (embedder, section, signs);
CREATE INDEX pages_by_age on pages (fetched_at, footprint, in_library);
CREATE INDEX pages_by_original on pages (original) where original not null;
CREATE INDEX symbols_by_name on symbols (name);
CREATE INDEX pages_by_host on pages (in_library, host);
CREATE INDEX source_pages_by_tool_bytes on source_pages (tool_bytes) where tool_bytes > 0;
CREATE INDEX pages_by_needs on pages (needs) where needs not null;
CREATE INDEX symbols_by_source on symbols (source, page);
CREATE INDEX symbols_by_page on symbols (page) where page not null;
CREATE VIRTUAL TABLE section_terms using fts5 (
    heading, body, content = '', contentless_delete = 1, tokenize = 'ascii'
);
CREATE VIEW new_sections as
        select * from sections where id > (select coalesce(max(last), 0) from segments);
CREATE VIRTUAL TABLE new_occurrences using fts5vocab (section_terms, instance);

insert into sources values (1, '/notes', 0, 200, 1767312000.0, NULL, '[]', '{}', 'folder', 1);
insert into source_pages values (1, 1, '33:1', '[]', 1767312000.0, 0);
insert into sections values (3, 1, 9, 33, 'Knots', 4);
insert into sections values (4, 2, 0, 40, '', 6);
insert into embedders values (1, 'an/embedder');
insert into vectors values (3, 1, X'80', X'9A99193FCDCC4CBF');
insert into queries values (1, 'scope', 'tides', 'Tides', 1767312000.0, 1767315600.0, NULL, NULL, '{"hits": [], "notes": []}');
insert into rests values ('bing', 1767312000.0, 1, 'CAPTCHA');
insert into pages values (1, 'file:///notes/knots.md', 'auto', 1, 1, NULL, NULL, 1, NULL, '', 'file:///notes/knots.md', 'Knots', '1970-01-01', 'library', 'text', NULL, NULL, 1767312000.0, 1e+18, 0.0, 2118, '[]', '[["Knots", 1, 0]]', '{}', '# Knots

A bowline does not slip.', '{}', NULL, NULL, NULL, '{}', NULL, NULL, '');
insert into pages values (2, 'https://example.org/fener', 'auto', 0, 1, NULL, NULL, 1, NULL, 'example.org', 'https://example.org/fener', 'Fener', '2026-01-02', 'http', 'blocks', NULL, NULL, 1767312000.0, 1767315600.0, 0.0, 2132, '[]', '[]', '{"gece":8}', 'Liman.

Fener ışığı geceleri yanar.', '{}', 'null', NULL, NULL, '{}', NULL, NULL, '');
insert into sign_blocks values (2, 1, 0, X'0300000000000000', X'8000000000000000');
insert into index_languages values ('en');
insert into index_languages values ('tr');
insert into section_terms (rowid, heading, body) values (3, 'knot', 'bowlin not slip');
insert into section_terms (rowid, heading, body) values (4, 'fener tr·fener', 'liman tr·liman fener tr·fener isigi tr·isik geceleri tr·gece yanar tr·yanar');

CREATE TRIGGER forget_original after delete on pages when old.original not null begin
        delete from originals where digest = old.original
            and not exists (select 1 from pages where original = old.original);
    end;
CREATE TRIGGER replace_original after update of original on pages when old.original not null
    begin
        delete from originals where digest = old.original
            and not exists (select 1 from pages where original = old.original);
    end;
CREATE TRIGGER note_removal after delete on sections
    when old.id <= (select max(last) from segments) begin
        insert into removed_sections values (old.id);
    end;
CREATE TRIGGER note_new_vector after insert on vectors begin
        insert into changed_blocks values (new.embedder, new.section / 2048) on conflict do nothing;
    end;
CREATE TRIGGER note_lost_vector after delete on vectors begin
        insert into changed_blocks values (old.embedder, old.section / 2048) on conflict do nothing;
    end;
CREATE TRIGGER note_moved_vector after update of section on vectors begin
        insert into changed_blocks
            values (old.embedder, old.section / 2048), (new.embedder, new.section / 2048)
            on conflict do nothing;
    end;
CREATE TRIGGER forget_terms after delete on sections
    when old.id > (select coalesce(max(last), 0) from segments) begin
        delete from section_terms where rowid = old.id;
    end;
