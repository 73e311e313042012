-- A store at schema version 1. This file never changes.
pragma application_id = 1280791345;
pragma user_version = 1;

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

insert into pages values (1, 'file:///notes/knots.md', 'library', '', 'file:///notes/knots.md', 'Knots', NULL, 'library', 'text', NULL, NULL, 1767312000.0, 1e+18, 2118, '[]', '[["Knots", 1, 0]]', '{}', '# Knots

A bowline does not slip.');
insert into pages values (2, 'https://example.org/fener', 'auto', 'example.org', 'https://example.org/fener', 'Fener', '2026-01-02', 'http', 'blocks', '"1"', NULL, 1767312000.0, 1767315600.0, 2132, '[]', '[]', '{"gece":8}', 'Liman.

Fener ışığı geceleri yanar.');
insert into sources values (1, '/notes', 0, 200, 1767312000.0);
insert into source_pages values (1, 1, '33:1', '[]', 1767312000.0);
insert into sections values (1, 1, 9, 33, 'Knots');
insert into sections values (2, 2, 0, 35, '');
insert into embedders values (1, 'an/embedder');
insert into vectors values (1, 1, X'80', X'9A99193FCDCC4CBF');
insert into queries values (1, 'scope', 'tides', 'Tides', 1767312000.0, 1767315600.0, NULL, NULL, '{"hits": [], "notes": []}');
insert into rests values ('bing', 1767312000.0, 1, 'CAPTCHA');
insert into section_terms (rowid, heading, body) values (1, 'knot', 'bowl not slip');
insert into section_terms (rowid, heading, body) values (2, 'fener', 'liman fener isig gece yanar');
