"""Stop-word lists: the function words of each language."""

from functools import cache
from string import ascii_lowercase

from zoo.text.normalisation import fold_case, normalise_text
from zoo.text.stop_word_edits import ADDITIONS, CONTENT_WORDS

# Version-1 pipelines do not store their stop words, so these three lists must stay as they are.
_ENGLISH = """
a an the this that these those each every either neither some any no none all both few fewer many
much more most less least several such other others another own same enough
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves one ones oneself thou thee thy
who whom whose which what when where why how whoever whatever whichever whenever wherever however
anybody anyone anything anywhere everybody everyone everything everywhere nobody nothing nowhere
somebody someone something somewhere somehow sometimes somewhat
am is are was were be been being have has had having do does did doing done
can cannot could may might must shall should will would ought
get gets got getting make makes made making let lets say says said go goes going went gone
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll it'll
they're they've they'd they'll isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't
didn't can't couldn't won't wouldn't shan't shouldn't mustn't ain't
about above across after against along amid among amongst around as at before behind below beneath
beside besides between beyond by despite down during except for from in inside into like near of off
on onto out outside over per since than through throughout till to toward towards under unless until
up upon via with within without
and but or nor so yet because although though while whilst whereas whether if else still even
not only also too very just quite rather almost already always never ever often once again
here there now then thus hence therefore moreover furthermore nevertheless otherwise instead indeed
perhaps really well yes further far soon together
hereby herein hereafter heretofore herewith thereby therein thereof thereto thereafter
whereby wherein two three four five six seven eight nine ten mr mrs ms etc eg ie
"""

# The analysers drop particles and endings. These are formal nouns and light verbs.
_JAPANESE = """
こと もの ため ところ とき よう はず わけ ほう うち なか あと まま ほか 事 物 為 所 時 方
他 際 等 中 上 下 前 後 年 月 日 分 秒 人 頃 ごろ 度 回 件 今 今回 現在 以上 以下
以降 以外 場合 自分 同日 午前 午後 同様 全て すべて いう 言う よる つく おく おる なる する
対する 関する 行う おこなう 思う 持つ とる 取る 受ける 伴う 示す 含む わかる 分かる 述べる
伝える 話す 多い 同じ
"""
_KOREAN = """
것 수 때 등 중 말 일 점 번 거 게 듯 정도 자신 이번 다음 지금 경우 때문 이상 이후 전 후
하다 되다 있다 없다 않다 같다 보다 이다 그렇다 이렇다 저렇다 어떻다 그러다 이러다 대하다
위하다 통하다 따르다 주다 가다 오다 나다 들다 싶다 알다 모르다 많다 나오다 만들다
"""
# For Japanese that the user has segmented, which still has its particles and endings.
JAPANESE_PARTICLES = """
の に は を が で と も へ や か から まで より など て た だ な し さ れ い ず ば ね よ です ます
でし まし ない なかっ ある あっ あり いる れる られ られる なっ なり この その あの これ それ また
しかし として について により による という ので のみ だけ
"""

LETTERS = frozenset(ascii_lowercase)
ENGLISH = LETTERS.union(_ENGLISH.split())
BUILT_IN = {
    "en": ENGLISH,
    "ja": ENGLISH.union(_JAPANESE.split()),
    "ko": ENGLISH.union(_KOREAN.split()),
}
# Close relatives share a list. The Malay list of stopwordsiso is mostly frequent nouns of news.
SHARED_LISTS = {"bs": "hr", "ms": "id"}


@cache
def load_stop_words(language: str) -> frozenset[str]:
    """Return the case-folded stop words of `language`, an ISO 639-1 code.

    Languages other than en, ja and ko take the list of stopwordsiso, with the edits in
    `stop_word_edits`. A language without a list has only the letters a to z.
    """
    if language in BUILT_IN:
        return BUILT_IN[language].union(ADDITIONS.get(language, "").split())
    import stopwordsiso

    code = SHARED_LISTS.get(language, language)
    words = [*stopwordsiso.stopwords(code), *ADDITIONS.get(language, "").split()]
    content_words = {fold_case(word) for word in CONTENT_WORDS.get(code, "").split()}
    return LETTERS.union(fold_case(normalise_text(word)) for word in words) - content_words
