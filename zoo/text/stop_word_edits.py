"""Model-made corrections to the lists of stopwordsiso.

Those lists come partly from word frequencies, so they hold nouns, adjectives and lexical verbs
("war", "work", "state") that can define a topic. A word that is both stays a stop word if its
grammatical sense is much more frequent, as the French "son" and "or" are.
"""

CONTENT_WORDS = {
    "de": """
        achte achten ag allgemeinen beispiel bekannt besser besten dank dasein ehrlich ei ende ernst
        früher gott gross grosse grossen grosser grosses gut gute guter gutes hoch jahr jahre jahren
        kleine kleinen kleiner kleines kurz lang lange leicht leide mahn mann mensch menschen mittel
        morgen möglich neue neuen offen ordnung recht rechte rechten rechter rechtes richtig sache
        satt schlecht schluss startseite suche tag tage tagen tat teil tel tritt uhr vergangenen
        wahr weg wissen zeit
    """,
    "es": """
        acuerdo ampleamos anterior breve buen buena buenas bueno buenos claro conocer conseguimos
        conseguir considera consideró consigue consiguen consigues cosas cuenta dia dias diferente
        diferentes día días ejemplo empleais emplean emplear empleas empleo estado estados fin final
        general gran grandes habla hablan horas intenta intentais intentamos
        intentan intentar intentas intento lado largo lugar mal mayor medio mejor momento nueva
        nuevas nuevo nuevos pais paìs parte pasada pasado peor poder posible proximo próximo
        próximos raras realizado realizar realizó saber sal sola solas tarde temprano tiempo total
        trabaja trabajais trabajamos trabajan trabajar trabajas trabajo trata usa usais usamos usan
        usar usas uso valor verdad verdadera verdadero
    """,
    "fr": """
        anterieur anterieure anterieures attendu bas basee bat beau bon cher chers chère chères
        clic comparable comparables debout dernier derniere differentes differents différent
        différente différentes différents directe dos droite début effet egale egales essai
        exterieur façon force gens haut juste laisser maximale mince mine minimale mot multiple
        multiples naturel naturelle naturelles necessaire nommés nouveau nouveaux ouvert ouverte
        ouverts parle parlent parler parole parseme particulier particulière passé pense permet
        personnes pire pièce plein possessif possessifs possible possibles prealable premier
        première probable probante procedant proche pur pure rare rares relative remarquable
        restrictif retour semblable sent specifique specifiques speculatif stop subtiles suffisant
        suffisante suivre sujet superpose tardive tente unique uniques valeur vif vifs vive vives
        voie état avions personne
    """,
    "it": """
        accidenti anni anno ansa anticipo attesa brava bravo buono caso cima citta città cominci
        comprare conclusione consecutivi consecutivo consiglio cortesia diventa diventare diventato
        doppio esempio favore fine forza futuro generale gente giorni giorno grande gruppo
        improvviso inc lasciato lato lontano luogo male mesi mezzo miliardi milioni minimi momento
        mondo nome nuovi nuovo ore paese parte peccato persone piedi pieno piglia possedere
        posteriore posto presa press promesso recente registrazione relativo scola scopo scorso
        stati tempo titolo triplo trovato uguali uomo vicino vita
    """,
    "pt": """
        ano anos apoio apontar baixo boa boas bom bons breve caminho certeza coisa comprido
        conhecido conselho corrente custa desligado dia direita dúvida estado exemplo falta favor
        fim final forma geral grande grandes grupo hora horas iniciar inicio lado ligado local lugar
        maior maioria maiorias mal meio menor meses momento máximo mês noite nome nova novas novo
        novos nível número obra parte pegar pessoas poder ponto pontos posição possível povo
        próxima próximas próximo próximos questão quieto relação saber sistema tarde tempo tentar
        tentaram tente tentei tipo trabalhar trabalho usa usar valor verdade verdadeiro viagem área
    """,
    "nl": """
        afgelopen alias gelijk klaar miss missen nv onzeker overeind recent redelijk vol vrij vroeg
        weg wezen
    """,
    "ru": """
        белый большой важная важное важные важный вернуться вечер взгляд взять вид видел видеть вода
        война вопрос времени время выйти главный глаз год года году голова голос город далекий
        дверь дел дело день деньги дом дорога друг думать душа ждать жена женщина жизнь жить занят
        занята занято заняты земля знать имя книга комната конец лежать лет лицо любить люди
        маленький мать машина место миллионов минута мир мира многочисленная многочисленное
        многочисленные многочисленный мор москва найти народ начала начать новый нога ночь нужный
        окно остаться ответить отец писать плечо подойди подумать пол получить помнить понимать
        понять последний посмотреть правда прекрасно процентов путь работа работать ребенок решить
        россия рука русский ряд свет сидеть сила слово случай смотреть советский спросить старый
        стол сторона стоять страна суть считать товарищ увидеть улица уметь утро хороший хорошо час
        часть человек
    """,
    "zh": """
        人 人们 全体 光 冒 冲 区 大 小 好 宁 对待 对方 对比 巴 开始 归 当地 打 替代 本地 望 朝
        管 结果 腾 论 赶 遵循 遵照 阿 顺 依据 借 乘 离 看
    """,
    "ar": """
        اطار اعادة برس الوقت حار زيارة سنة سنوات شخصا صباح عام عاما عامة عين قوة مليار مليون يوم
    """,
    "ca": "consegueixo conseguim conseguir estat llarg mode poder saber ús veu",
    "da": "god lav lille mand ny nyt stor store tag",
    "hi": "घर वर्ग वरग",
    "id": """
        akhir awal bagian baik bapak baru bekerja belakang benar besar biasa bulan cara dekat depan
        dini hari ibu ingat jauh jawab jawaban jelas jumlah kasus keadaan kecil keinginan keluar
        kemungkinan lama luar mampu masa masalah masalahnya mirip naik panjang penting pentingnya
        percuma persoalan pertanyaan pihak rasa rata siap soal tahun tegas tempat tengah tepat
        tinggi umum waktu waktunya yakin
    """,
    "no": "arbeid bruke folk god lang makt navn ny part punkt rett riktig start tid tilstand verdi",
    "pl": "kierunku nowe roku lat sposób",
    "sv": """
        beslut beslutat beslutit dag dagar dagarna dagen enkel enkelt enkla god goda godare godast
        gott hög höger högre högst likställd likställda långsam långsammare långsammast långsamt
        lätt lättare lättast ny nya nytt rätt stor stora stort större störst vänster vänstra
    """,
    "tr": "çabuk doğru hoş iş iyi kaynak öz yüz",
    "vi": """
        anh bà bài bác bạn bản biết bông bộ cao cây cha chính chuyện con cô cơ căn duy dữ điều em
        hỏi làm lớn mới năm ngày ngọt người nhà nhận nền nóc nơi phải quyết quả răng riêng sạch số
        sự thanh tháng thuần thường toà tấn việc ý
    """,
}

# Function words that the lists lack, including the traditional forms of the Chinese ones.
ADDITIONS = {
    "de": "bzw ca etc usw innerhalb sowohl könnten müsste hierzu gibts sagen sagten",
    "en": """
        im ive youre youve theyre theyve dont doesnt didnt isnt arent wasnt werent hasnt havent
        hadnt couldnt wouldnt shouldnt thats
    """,
    "es": "etc sr sra",
    "et": "aga ei ega ka kas kes kuid mis mitte nad nagu ning ole oli olid on sest siis või",
    "fr": "or ont faire faut quelqu'une lorsqu puisqu mme",
    "hi": "क्या क्यों क्योंकि कैसे मैं हम तुम मुझे उसकी उसका उन्होंने गई गए रही थीं हूँ होगा अब",
    "it": "può possono ogni",
    "lt": "į yra nėra buvo bus būti iš",
    "mr": "किंवा मध्ये साठी करीता",
    "ms": "bahawa beliau berkenaan iaitu kerana mahu menerusi sahaja sebarang selepas tiada",
    "pt": "ser sido há pra etc havia ter tido",
    "ru": "который которое которым которыми которую котором также является однако ли либо этих",
    "uk": """
        а або би в вже її за і к коли крім ж же лише має між може на над не ні ось після по при
        себе свої тим то того тому у це ці цього цьому ця через ще щоб я яка яке які яких буде його
    """,
    "zh": """
        没 没有 不会 不能 已经 应该 可能 这种 这是 一下 一直 非常 就 都 太
        這 這個 這些 這樣 這種 這裡 那個 那麼 個 們
        我們 你們 他們 她們 它們 為 為了 為什麼 因為 什麼
        怎麼 與 於 對 對於 關於 由於 從 將 會 來 說 還 還是 還有 沒 沒有 嗎 該 應該 讓 給 並 並且 卻
        則 當 時 時候 後 然後 過 不過 著 裡 雖然 無論 已經 一個 一樣 許多 誰 麼 不會 通過
    """,
}
