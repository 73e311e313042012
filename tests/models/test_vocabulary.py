import io

import pytest
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from tokenizers.models import WordLevel

from local_websearch.models.files import shrink_tokenizer, text_splitter
from local_websearch.models.runner import share_vocabulary

TEXT = "High tide is at Noon in the Harbour, and low tide is at Dusk"


@pytest.mark.parametrize("lower_cases", [False, True])
def test_a_tokenizer_is_rewritten_only_if_its_tokens_stay_the_same(tmp_path, lower_cases):
    trained = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([TEXT] * 5),
        model_writer=trained,
        vocab_size=40,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (tmp_path / "pieces").write_bytes(trained.getvalue())
    pieces = SentencePieceProcessor(model_proto=trained.getvalue())
    vocabulary = [(pieces.id_to_piece(i), pieces.get_score(i)) for i in range(len(pieces))]
    original = Tokenizer(models.Unigram(vocabulary, unk_id=0))
    steps = [normalizers.NFKC(), normalizers.Replace(Regex(r"\s+"), " ")]
    original.normalizer = normalizers.Sequence(steps + [normalizers.Lowercase()] * lower_cases)
    original.pre_tokenizer = pre_tokenizers.Metaspace()
    original.save(str(tmp_path / "tokenizer.json"))

    assert shrink_tokenizer(tmp_path, tmp_path / "pieces") != lower_cases
    now = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert now.encode(text_splitter(tmp_path)(TEXT)).ids == original.encode(TEXT).ids


def test_only_an_equal_vocabulary_is_shared():
    def tokenizer(words, unknown="a"):
        return Tokenizer(WordLevel({word: place for place, word in enumerate(words)}, unknown))

    own, same = tokenizer("ab"), tokenizer("ab")
    share_vocabulary(own, [tokenizer("ba"), tokenizer("abc"), tokenizer("ab", "b"), same])
    same.model.unk_token = "a mark"
    assert own.model.unk_token == "a mark"
