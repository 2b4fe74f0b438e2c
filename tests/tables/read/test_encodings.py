import pytest

from riata._tables.messages import DataError
from riata._tables.read.source import open_source
from tests.tables.making import Read, cells_of

CITIES = [
    ("cp932", "東京 大阪 札幌"),
    ("cp932", "東京 ポートランド ①髙松"),
    ("euc_jp", "東京 さいたま 札幌"),
    ("cp949", "서울 부산 대구"),
    ("big5", "臺北 高雄 臺中"),
    ("gbk", "北京 上海 广州"),
    ("gbk", "男 女"),
    ("cp1251", "Москва Казань Самара"),
    ("koi8_r", "Москва Казань Самара"),
    ("cp1250", "Łódź Kraków Gdańsk Wrocław"),
    ("cp1253", "Αθήνα Πάτρα Ηράκλειο"),
    ("cp1254", "İstanbul İzmir Şanlıurfa Diyarbakır"),
    ("cp1255", "ירושלים חיפה אילת"),
    ("cp1256", "القاهرة الرياض دبي"),
    ("cp874", "กรุงเทพ เชียงใหม่ ภูเก็ต"),
    ("cp1252", "München Köln Düsseldorf"),
    ("cp1252", "Besançon Orléans Nîmes"),
    ("cp1252", "Málaga Logroño Córdoba"),
    ("cp1252", "Malmö Västerås Göteborg"),
    ("cp1252", "£120 €5 £8"),
]


@pytest.mark.parametrize("separator", ",|")
@pytest.mark.parametrize(("encoding", "cities"), CITIES)
def test_a_legacy_encoding_gives_the_real_names_and_a_note(encoding, cities, separator, save):
    names = cities.split() * 10
    text = "x,city,y\n" + "".join(f"{i},{name},{3 * i}\n" for i, name in enumerate(names))
    path = save(text.replace(",", separator).encode(encoding))
    assert cells_of(path)["city"].to_list() == names
    (note,) = open_source(path).notes
    assert names[0] in note.message
    assert "--encoding" in note.message


@pytest.mark.parametrize(
    ("encoding", "name", "level"),
    [
        ("gbk", "面积", "朝阳"),
        ("gbk", "a", "朝阳"),
        ("cp1252", "°C", "São"),
        ("cp1252", "a", "Peña"),
    ],
)
def test_legacy_encodings_are_recognised(encoding, name, level, save):
    text = f"{name},town,price\n" + f"1,{level},3\n2,Oslo,4\n" * 300
    assert Read(save(text.encode(encoding))).coding.terms == (name, f"town={level}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("rows", [1, 500])
@pytest.mark.parametrize("level", ["да", "нет", "Москва", "€¥", "ναι", "نعم", "北京", "°±²", "Ñ"])
def test_unicode_is_never_taken_for_a_legacy_encoding(level, rows, encoding, save):
    source = open_source(save(("city,x\n" + f"{level},0\n" * rows).encode(encoding)))
    assert next(source.pieces[0].batches())["city"].to_list() == [level] * rows


def test_an_accent_after_megabytes_of_ascii_is_read(save):
    text = "town,price\n" + f"{'o' * 500},1\n" * 5_000 + "Zürich,2\n"
    assert Read(save(text.encode("cp1252"))).coding.terms == ("town=Zürich",)


def test_utf8_needs_no_note_even_with_stray_nulls(save):
    path = save("city,x\nÃ©\0,1\nÑ,2\n")
    assert cells_of(path)["city"].to_list() == ["Ã©\0", "Ñ"]
    assert not open_source(path).notes


def test_a_file_in_two_encodings_asks_for_the_flag(save):
    path = save(("town,price\n" + f"{'ü' * 250},1\n" * 5_000).encode() + b"Z\xfcrich,2\n")
    with pytest.raises(DataError, match="--encoding"):
        Read(path)


def test_bytes_in_no_encoding_ask_for_the_flag(save):
    with pytest.raises(DataError, match="--encoding"):
        Read(save(b"town,price\n" + bytes([*range(128, 256), *range(1, 9)]) + b",1\n"))
