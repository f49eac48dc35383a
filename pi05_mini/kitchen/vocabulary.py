"""The kitchen's WordPiece vocabulary: whole words where it has them, and letters for all other words."""

import re
import string

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers

from pi05_mini.inputs.tokenizer import Tokenizer
from pi05_mini.kitchen import language

SPECIAL = ["<pad>", "<eos>", "<bos>", "<unk>"]
CUES = ["Task:", "State:", "Subtask:", "Action:", "Question:", "Answer:"]
BINS = [str(number) for number in range(256)]  # PaliGemma spells a number digit by digit; we save the tokens


def words() -> list[str]:
    """Every word of every wording that training may use."""
    texts = [text for goal in language.all_triples() for text in language.goal_wordings(*goal)]
    texts += [*language.subtask_meanings(), *language.MANNERS, language.WHERE, language.WHAT]
    return sorted(set(re.findall("[a-z]+", re.sub("{.*?}", "", " ".join(texts)))))


def build_tokenizer() -> Tokenizer:
    known = words()
    stems = [word for word in known if not (word.endswith("s") and word[:-1] in known)]  # mugs = mug ##s
    letters = string.ascii_lowercase + string.digits
    pieces = [
        *SPECIAL,
        *CUES,
        *BINS,
        *stems,
        *string.punctuation,
        *letters,
        *(f"##{letter}" for letter in letters),
    ]
    vocabulary = {piece: i for i, piece in enumerate(dict.fromkeys(pieces))}
    backend = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.decoder = decoders.WordPiece()
    backend.add_special_tokens(SPECIAL)
    backend.add_tokens([tokenizers.AddedToken(cue, normalized=False) for cue in CUES])
    return Tokenizer(backend)
